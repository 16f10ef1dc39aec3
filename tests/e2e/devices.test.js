// Missing, failing and lying devices. No wrong score may ever be shown.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { jsonLines, largestDifference, serve, tinyModel, whosenorm } from "./support/server.js";

const server = await serve("--model", tinyModel(), "--backend", "cpu");
after(server.stop);

async function withFault(t, inWorker, backend = "WebGPU") {
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker })).url, { webgpu: true });
  await ui.choose(page, "Run on", backend);
  await ui.choose(page, "Probe", { index: 1 });
  return page;
}

function assertAgreesOn(device, text) {
  assert.match(text, new RegExp(`This device · starter\\s+llama-q8_0.gguf, Q8_0\\s+${device}`));
  assert.match(text, /Largest distance\s+0\.000\d/);
}

const fallbacks = {
  "This browser has no WebGPU": () => delete Object.getPrototypeOf(navigator).gpu,
  "offers no adapter": () => (GPU.prototype.requestAdapter = async () => null),
  "WebGPU is too old": () => delete GPUAdapter.prototype.info,
  // Once the device hangs, the worker's timers stop taking any time.
  "stopped responding": () => {
    const { setTimeout } = self;
    GPUBuffer.prototype.mapAsync = () => new Promise(() => (self.setTimeout = (wake) => setTimeout(wake)));
  },
  "refused to open a device": () => (GPUAdapter.prototype.requestDevice = () => Promise.reject(new Error("no"))),
  "failed the known-answer check: the q8_0 kernels": () => {
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function ({ code }) {
      return createShaderModule.call(this, { code: code.replaceAll("* by.scale", "* by.scale * 1.05") });
    };
  },
  // One allocation, made once a model is being scored, gives an invalid buffer.
  "The graphics device reported an error": () => {
    const { createBuffer, createComputePipeline } = GPUDevice.prototype;
    let failures = 0;
    GPUDevice.prototype.createComputePipeline = function (descriptor) {
      if (descriptor.label === "Reduce") failures = 1;
      return createComputePipeline.call(this, descriptor);
    };
    GPUDevice.prototype.createBuffer = function (descriptor) {
      const fails = descriptor.usage & GPUBufferUsage.STORAGE && failures-- === 1;
      return createBuffer.call(this, fails ? { ...descriptor, size: 2 ** 32 } : descriptor);
    };
  },
  "was lost.*in smaller steps[^]*was lost": () => {
    const { createCommandEncoder } = GPUDevice.prototype;
    GPUDevice.prototype.createCommandEncoder = function () {
      this.destroy();
      return createCommandEncoder.call(this);
    };
  },
};

for (const [message, fault] of Object.entries(fallbacks)) {
  test(`“${message}” is said, and the CPU takes over`, async (t) => {
    const text = await ui.downloadAndRun(await withFault(t, fault));
    assert.match(text, new RegExp(`${message}.*The model runs on the CPU instead`));
    assertAgreesOn("CPU", text);
  });
}

test("Chromium without WebGPU runs on the CPU, and whosenorm.js refuses to call that a GPU", async (t) => {
  const page = await ui.open(t, server.url);
  assertAgreesOn("CPU", await ui.downloadAndRun(page));
  await assert.rejects(ui.scoreInBrowser(page, { backend: "gpu" }, []), /offers no adapter.*Choose the cpu backend/);
});

test("a device lost during loading is retried with smaller submissions, and a refused variant does no harm", async (t) => {
  const watch = (losesDevice) => {
    const { createBuffer, createShaderModule } = GPUDevice.prototype;
    // Only register tiles compile, so that both runs count the same kind of workgroup.
    GPUDevice.prototype.createShaderModule = function ({ code }) {
      return createShaderModule.call(this, { code: code.includes("fn weight_tile") ? code.replace(/workgroupBarrier|subgroupShuffle/, "unknown") : code });
    };
    const { submit } = GPUQueue.prototype;
    const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
    const post = self.postMessage.bind(self);
    let [buffers, pending] = [0, 0];
    // Timing the kernels is not part of the run.
    self.postMessage = (message) => (message.to?.startsWith("Load") && (self.largest = 0), post(message));
    GPUDevice.prototype.createBuffer = function (descriptor) {
      if (losesDevice && ++buffers === 5) this.destroy();
      return createBuffer.call(this, descriptor);
    };
    GPUComputePassEncoder.prototype.dispatchWorkgroups = function (x, y, z) {
      pending += x * y;
      dispatchWorkgroups.call(this, x, y, z);
    };
    GPUQueue.prototype.submit = function (commands) {
      [self.largest, pending] = [Math.max(self.largest, pending), 0];
      submit.call(this, commands);
    };
  };
  const largest = [];
  for (const losesDevice of [false, true]) {
    const page = await withFault(t, `() => (${watch})(${losesDevice})`);
    const text = await ui.downloadAndRun(page);
    assert.equal(/was lost.*Trying once more, in smaller steps/.test(text), losesDevice);
    assertAgreesOn(".*WebGPU", text);
    largest.push(await ui.modelWorkers(page)[0].evaluate(() => self.largest));
  }
  assert.ok(largest[1] < largest[0] / 2, `workgroups in the largest submission: ${largest}`);
});

test("a device lost in mid-run keeps its rows, and the CPU can finish the run", async (t) => {
  const page = await withFault(t, () => {
    const { createBuffer } = GPUDevice.prototype;
    const post = self.postMessage.bind(self);
    let answers = 0;
    self.postMessage = (message) => ((answers += message.to === "Score"), post(message));
    GPUDevice.prototype.createBuffer = function (descriptor) {
      if (answers === 1) this.destroy();
      return createBuffer.call(this, descriptor);
    };
  });
  await ui.choose(page, "Probe", { index: 0 });
  assert.match(await ui.downloadAndRun(page), /The graphics device was lost[^]*run a smaller model/);
  assert.equal(await ui.scored(page, "device"), 1);
  await ui.button(page, "Continue on the CPU").click();
  const text = await ui.finished(page);
  assertAgreesOn(".*WebGPU; 1 probe,.*\\s+CPU: .*; 39 probes", text);
});

test("a device that hangs in mid-run, or before it opens, is given up", async (t) => {
  const page = await withFault(t, () => {
    const { setTimeout } = self;
    const hang = () => new Promise(() => (self.setTimeout = (wake) => setTimeout(wake)));
    const post = self.postMessage.bind(self);
    self.postMessage = (message) => (message.to?.startsWith("Load") && (GPUDevice.prototype.popErrorScope = hang), post(message));
    // Only the lab names its workers.
    if (!location.search) GPUAdapter.prototype.requestDevice = hang;
  });
  assert.match(await ui.downloadAndRun(page), /The graphics device stopped responding/);
  await ui.button(page, "Continue on the CPU").click();
  assertAgreesOn("CPU", await ui.finished(page));
  await assert.rejects(ui.scoreInBrowser(page, { backend: "gpu" }, []), /stopped responding.*Choose the cpu backend/);
});

test("WebGPU needs no feature and no limit, and a software adapter is named as one", async (t) => {
  const page = await withFault(t, () => {
    const { requestDevice } = GPUAdapter.prototype;
    Object.defineProperty(GPUAdapter.prototype, "features", { get: () => new Set() });
    GPUAdapter.prototype.requestDevice = function (descriptor) {
      self.asked = [[...descriptor.requiredFeatures], Object.keys(descriptor.requiredLimits), this.info.isFallbackAdapter];
      return requestDevice.call(this, descriptor);
    };
  });
  const text = await ui.downloadAndRun(page);
  const [features, limits, isSoftware] = await ui.modelWorkers(page)[0].evaluate(() => self.asked);
  assert.deepEqual([features, limits], [[], []]);
  assertAgreesOn(`${isSoftware ? "Software adapter" : "GPU"}: .*WebGPU`, text);
  assert.equal((await ui.scoreInBrowser(page, {}, [])).device.backend, isSoftware ? "cpu" : "gpu");
});

test("the CPU choice never touches navigator.gpu", async (t) => {
  const spy = () => Object.defineProperty(navigator, "gpu", { get: () => void (self.touched = true) });
  const page = await withFault(t, spy, "CPU");
  assertAgreesOn("CPU", await ui.downloadAndRun(page));
  assert.equal(await ui.modelWorkers(page)[0].evaluate(() => self.touched), undefined);
});

test("over plain http, the message names HTTPS and the CPU still scores", async (t) => {
  const args = ["--host-resolver-rules=MAP classroom.test 127.0.0.1"];
  const page = await ui.open(t, server.url.replace("127.0.0.1", "classroom.test"), { webgpu: true, args });
  const text = await ui.downloadAndRun(page);
  assert.match(text, /storage needs HTTPS[^]*WebGPU needs HTTPS/);
  assertAgreesOn("CPU", text);
});

test("every weight type and architecture scores the same in the browser as natively", async (t) => {
  const page = await ui.open(t, server.url, { webgpu: true });
  await page.evaluate(() => document.body.append(Object.assign(document.createElement("input"), { type: "file", id: "own" })));
  const asked = { context: "We had ", continuations: ["tea", "chai"] };
  const formats = { llama: ["f32", "q4_0"], qwen2: ["f16", "q5_0"], qwen3: ["bf16", "q5_k"], granite: ["q8_0"], gemma3: ["q4_k"], smollm3: ["q5_1"], olmo2: ["q4_1", "q6_k"] };
  for (const path of Object.entries(formats).flatMap(([kind, names]) => names.map((name) => tinyModel(kind, name)))) {
    // For the other architectures, the Rust tests tie the native CPU to the reference and to transformers.
    const backend = path.includes("qwen") ? "reference" : "cpu";
    const expected = whosenorm(["score", "-", "--model", path, "--weights", "full", "--backend", backend], { input: JSON.stringify(asked) });
    await page.locator("#own").setInputFiles(path);
    for (const backend of ["cpu", "gpu"]) {
      const results = await page.evaluate(async ([backend, asked]) => {
        const model = await (await import("./whosenorm.js")).load({ model: document.querySelector("#own").files, weights: "full", backend });
        return model.score([asked]).finally(model.dispose);
      }, [backend, asked]);
      assert.ok(largestDifference(results, jsonLines(expected)) < 0.001, `${path} on ${backend}`);
    }
  }
});

test("the device check times every kernel that the adapter offers, and the fastest is remembered", async (t) => {
  const noteKernels = () => {
    const { createComputePipeline } = GPUDevice.prototype;
    self.products = new Set();
    GPUDevice.prototype.createComputePipeline = function (descriptor) {
      if (descriptor.label.startsWith("Matmul")) self.products.add(descriptor.label);
      return createComputePipeline.call(this, descriptor);
    };
  };
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker: noteKernels })).url, { webgpu: true, at: "#device" });
  await ui.choose(page, "Run on", "WebGPU");
  await ui.button(page, "Check this device").click();
  await ui.button(page, /^Download .* and run$/).click();
  const text = await ui.finished(page, 600_000);
  assert.match(await ui.reload(page), /This device passed/);
  assert.match(text, /Tokens\s+[\d.]+ a second\s+Arithmetic\s+[\d.]+ GFLOP\/s[^]*Test models\s+0\.00[^]*matrix products\s+[\d.]+/);
  assert.match(text, /register tiles\s+[\d.]+ GFLOP\/s[^]*workgroup tiles\s+[\d.]+ GFLOP\/s[^]*% of the best/);
  assert.doesNotMatch(text, /refused, or wrong/);
  t.diagnostic(await page.getByLabel("Figures").inputValue());

  await ui.goTo(page, "New run");
  await ui.reload(page);
  await ui.choose(page, "Run on", "WebGPU");
  await ui.choose(page, "Probe", { index: 1 });
  assertAgreesOn(".*WebGPU", await ui.runAgain(page));
  assert.equal(await ui.modelWorkers(page)[0].evaluate(() => self.products.size), 1);
});

test("one thread, one for each of two layers, and a browser without relaxed SIMD or nested workers all score the same", async (t) => {
  const cases = Array.from({ length: 40 }, (_, id) => ({ id, context: `${id} of us had `, continuations: ["tea", "chai"] }));
  const expected = (await (await server.post("score", { cases, weights: "q8_0" })).json()).cases;
  const older = () => {
    const { validate } = WebAssembly;
    // The bytes of `f32x4.relaxed_madd`.
    WebAssembly.validate = (bytes) => !bytes.join().includes("253,133,2") && validate(bytes);
    delete self.Worker;
  };
  const [plain, old] = [await ui.open(t, server.url), await ui.open(t, (await proxy(t, server.url, { inWorker: older })).url)];
  for (const [page, threads, name] of [
    [plain, 1, "WebAssembly relaxed SIMD, 1 thread"],
    [plain, 3, "WebAssembly relaxed SIMD, 2 threads"],
    [old, 3, "WebAssembly SIMD, 1 thread"],
  ]) {
    const { results, device } = await ui.scoreInBrowser(page, { backend: "cpu", threads }, cases);
    assert.equal(device.name, name);
    assert.ok(largestDifference(results, expected) < 0.001, name);
  }
});
