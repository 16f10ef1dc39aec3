// Scores continuations, completes sentences and tunes adapters in this browser, for notebooks and other pages. See docs/api.md.

/**
 * @typedef {object} LoadOptions
 * @property {string | File | Iterable<File>} [model] A mirrored model's name, a hub id, or a model's files.
 * @property {"full" | "q8_0" | "q4_0"} [weights] The default is `q8_0`, or what the site holds in its place.
 * @property {string | Iterable<File>} [adapter] One of the site's adapters by name, or an adapter's two files.
 * @property {"auto" | "gpu" | "cpu"} [backend]
 * @property {"exact" | "fast"} [numerics] `fast` rounds activations to 8 bits on the CPU, which moves scores a little.
 * @property {"auto" | "mirror" | "hub"} [source]
 * @property {number} [threads] For the CPU. The default is as many as cores and memory allow.
 * @property {boolean} [cache] Whether to answer repeated cases from memory. The default is true.
 * @property {string} [hub] The address of another hub.
 * @property {(progress: {stage: string, done: number, total: number}) => void} [onProgress]
 * @property {(message: string) => void} [onNotice] Hears of things that stop nothing, such as a fallback to the CPU.
 *
 * @typedef {{id?: unknown, context: string, continuations: string[], images?: (Blob | string)[]}} Case
 * @typedef {{continuation: string, tokens: number[], logprobs: number[], sum: number, layers?: number[]}} Scored
 *
 * @typedef {{places?: string[], top?: number, rank?: "likeliest" | "distinctive", language?: string}} CompleteOptions
 * @typedef {{place: string | null, prompt: string, words: {text: string, continuation: string, logprob: number}[]}} Column
 *
 * @typedef {object} TuneOptions
 * @property {number} [steps] The default goes through the examples once, eight at a time.
 * @property {number} [learningRate]
 * @property {(progress: {stage: "tune", done: number, total: number, loss: number}) => void} [onProgress] Hears of each step.
 *
 * @typedef {object} Model
 * @property {{backend: "gpu" | "cpu", name: string, hardware_gpu: boolean, numerics?: "fast"}} device
 * @property {{name: string, weights: string, source_sha256: string, adapter?: {name: string, sha256: string}}} model
 * @property {(cases?: Case[], options?: {layers?: boolean}) => Promise<{id: unknown, results: Scored[]}[]>} score
 * @property {(sentence: string, options?: CompleteOptions) => Promise<{columns: Column[], language: string}>} complete
 * @property {(examples: object[], options?: TuneOptions) => Promise<File[]>} tune Leaves the adapter on, and gives its PEFT files.
 * @property {() => void} dispose Frees the model's memory. Calls that are still waiting fail.
 */

const root = new URL(".", import.meta.url);

/** A worker's script must come from the page's own origin, so another origin gets a stub. */
function startWorker() {
  const script = new URL("worker-start.js", root);
  if (script.origin === self.origin) {
    return new Worker(script);
  }
  const stub = `self.whosenormRoot = ${JSON.stringify(root)}; importScripts(${JSON.stringify(script)});`;
  return new Worker(URL.createObjectURL(new Blob([stub], { type: "text/javascript" })));
}

/** The worker answers in the order that it is asked. */
class Connection {
  #worker = startWorker();
  /** @type {{resolve: (value: any) => void, reject: (error: Error) => void}[]} */
  #waiting = [];
  /** @type {Error | undefined} */
  #closed;
  #hasStarted = false;

  /** @param {LoadOptions} listeners */
  constructor({ onProgress, onNotice }) {
    this.#worker.onerror = (event) => {
      event.preventDefault();
      const fate = this.#hasStarted ? `crashed (${event.message ?? "no reason given"})` : `could not be fetched from ${root.host}`;
      this.close(new Error(`The worker ${fate}.`));
    };
    this.#worker.onmessage = ({ data }) => {
      this.#hasStarted = true;
      if (data.progress) {
        onProgress?.(data.progress);
      } else if (data.notice) {
        onNotice?.(data.notice);
      } else if (!data.failed) {
        this.#waiting.shift()?.resolve(data.reply);
      } else if (data.failed.kind === "internal") {
        this.close(new Error(data.failed.message));
      } else {
        this.#waiting.shift()?.reject(new Error(data.failed.message));
      }
    };
  }

  /** @returns {Promise<any>} */
  nextAnswer() {
    return new Promise((resolve, reject) =>
      this.#closed ? reject(this.#closed) : this.#waiting.push({ resolve, reject }),
    );
  }

  /**
   * @param {string} name One of the worker's requests.
   * @param {string} body
   * @param {File[]} [files]
   */
  async send(name, body, files) {
    this.#worker.postMessage({ name, body, files });
    return this.nextAnswer();
  }

  /**
   * @param {"LoadFromJson" | "ScoreJson" | "CompleteJson" | "StartTuningJson"} name
   * @param {object} value
   * @param {File[]} [files]
   */
  async call(name, value, files) {
    return this.send(name, JSON.stringify(value), files);
  }

  /** @param {Error} reason */
  close(reason) {
    this.#closed ??= reason;
    this.#worker.terminate();
    this.#waiting.splice(0).forEach(({ reject }) => reject(reason));
  }
}

/**
 * @param {Blob} blob
 * @returns {Promise<unknown>}
 */
function readAsDataUrl(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/**
 * Cases go to the worker as JSON, which has no files. Anything else is left for the worker to check.
 * @param {Case} asked
 */
async function withDataUrls(asked) {
  if (!Array.isArray(asked?.images)) {
    return asked;
  }
  const images = asked.images.map((picture) => (picture instanceof Blob ? readAsDataUrl(picture) : picture));
  return { ...asked, images: await Promise.all(images) };
}

/**
 * @param {Connection} connection
 * @param {object[]} examples
 * @param {TuneOptions} [options]
 * @returns {Promise<{model: Model["model"], files: File[]}>}
 */
async function tuneAdapter(connection, examples, { onProgress, ...options } = {}) {
  let tuning = await connection.call("StartTuningJson", { ...options, examples });
  // Steps that were stored from an earlier visit are reported too.
  for (let done = 1; done <= tuning.steps; done += 1) {
    if (tuning.losses.length < done) {
      tuning = await connection.send("TuneStep", tuning.plan);
    }
    onProgress?.({ stage: "tune", done, total: tuning.steps, loss: tuning.losses[done - 1] });
  }
  const adapter = `${tuning.plan}.${tuning.steps}`;
  const [contents, { model }] = await Promise.all([connection.send("GetTuned", adapter), connection.send("UseTuned", adapter)]);
  return { model, files: ["adapter_config.json", "adapter_model.safetensors"].map((name, at) => new File([contents[at]], name)) };
}

/**
 * Downloads a model if it is not stored yet, loads it in a worker, and checks the device.
 * @param {LoadOptions} [options]
 * @returns {Promise<Model>}
 */
export async function load({ model, adapter, onProgress, onNotice, ...options } = {}) {
  const [name, adapterName] = [model, adapter].map((given) => (typeof given === "string" ? given : undefined));
  const files = [model, adapter].flatMap((given) => (typeof given === "string" ? [] : given instanceof File ? [given] : [...(given ?? [])]));
  const connection = new Connection({ onProgress, onNotice });
  const dispose = () => connection.close(new Error("This model was disposed of."));
  try {
    await connection.nextAnswer();
    const request = { ...options, model: name, adapter: adapterName, any_weights: options.weights === undefined };
    const origin = await connection.call("LoadFromJson", request, files);
    /** @type {Model["complete"]} */
    const complete = async (sentence, asked) => JSON.parse(await connection.call("CompleteJson", { ...asked, sentence }));
    /** @type {Model["score"]} */
    const score = async (cases = [], asked = {}) => {
      // Without pictures nothing is awaited first, so that calls reach the worker in their order.
      const hasPictures = Array.isArray(cases) && cases.some((one) => one?.images);
      return JSON.parse(await connection.call("ScoreJson", { layers: asked?.layers, cases: hasPictures ? await Promise.all(cases.map(withDataUrls)) : cases }));
    };
    /** @type {Model["tune"]} */
    const tune = async (examples, asked) => {
      const tuned = await tuneAdapter(connection, examples, asked);
      loaded.model = tuned.model;
      return tuned.files;
    };
    /** @type {Model} */
    const loaded = { ...origin, score, complete, tune, dispose };
    return loaded;
  } catch (error) {
    dispose();
    throw error;
  }
}
