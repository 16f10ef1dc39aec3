//! An open device: its pipelines, and whether it can still be trusted.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::{LocalBoxFuture, join, join_all};
use whosenorm_api::origin::Device;
use whosenorm_api::{Error, ErrorKind, Result};

use super::adapter::GpuAdapter;
use super::kernel::{Kernel, Variant};
use super::watchdog::{TICK, Watchdog};

#[derive(Debug, Clone, Copy)]
pub struct GpuLimits {
    /// Larger tensors are split by rows.
    pub binding_bytes: u64,
    /// Drivers reset a device whose submission runs too long.
    pub submission_flops: u64,
    pub batch_rows: usize,
    /// How often a wait checks that the device is still making progress.
    pub watchdog_tick: Duration,
}

impl Default for GpuLimits {
    /// WebGPU's default binding limit, and about 0.1 s of work for a phone.
    fn default() -> Self {
        Self {
            binding_bytes: 128 << 20,
            submission_flops: 4_000_000_000,
            batch_rows: 512,
            watchdog_tick: TICK,
        }
    }
}

impl GpuLimits {
    /// For a device that was lost under the default.
    pub const CAUTIOUS: Self = Self {
        binding_bytes: 128 << 20,
        submission_flops: 100_000_000,
        batch_rows: 32,
        watchdog_tick: TICK,
    };
}

pub struct Context {
    pub description: Device,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) limits: GpuLimits,
    pub(super) variant: Cell<Variant>,
    layouts: RefCell<HashMap<u32, wgpu::BindGroupLayout>>,
    pipelines: RefCell<HashMap<Kernel, wgpu::ComputePipeline>>,
    buffers_made: Cell<u64>,
    watchdog: Watchdog,
    /// The first failure. After one, buffers may hold anything, so nothing more is read from them.
    fault: Arc<OnceLock<Error>>,
}

pub(super) fn lost(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = Some(cause.trim_end_matches('.'))
        .filter(|cause| !cause.is_empty())
        .unwrap_or("no reason given");
    Error::new(ErrorKind::DeviceLost, format!("The graphics device was lost ({cause})."))
}

fn failed(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => {
            Error::device("The graphics device ran out of memory. A smaller model may fit.")
        }
        other => {
            let words: Vec<String> =
                other.to_string().split_whitespace().take(40).map(String::from).collect();
            Error::device(format!("The graphics device reported an error ({}).", words.join(" ")))
        }
    }
}

impl Context {
    pub async fn open(adapter: GpuAdapter, limits: GpuLimits) -> Result<Self> {
        let optional = Variant::ALL
            .into_iter()
            .map(Variant::needs)
            .fold(wgpu::Features::empty(), |a, b| a | b);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.inner.features() & optional,
            required_limits: wgpu::Limits {
                // Scoring needs four, and training five. WebGPU promises eight.
                max_storage_buffers_per_shader_stage: adapter
                    .inner
                    .limits()
                    .max_storage_buffers_per_shader_stage
                    .min(5),
                // Attention needs all that WebGPU promises.
                max_compute_workgroup_storage_size: 16_384,
                ..wgpu::Limits::downlevel_defaults()
            },
            ..Default::default()
        };
        let watchdog = Watchdog::new(limits.watchdog_tick);
        let (device, queue) =
            watchdog.watch(adapter.inner.request_device(&descriptor)).await?.map_err(|error| {
                Error::device(format!("The graphics adapter refused to open a device ({error})."))
            })?;
        let fault = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| drop(on_loss.set(lost(cause))));
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(failed(error)))));
        Ok(Self {
            description: adapter.description,
            device,
            queue,
            limits,
            variant: Cell::new(Variant::Registers),
            layouts: RefCell::default(),
            pipelines: RefCell::default(),
            buffers_made: Cell::default(),
            watchdog,
            fault,
        })
    }

    /// The matmul variants that this device has the features for.
    pub fn variants(&self) -> Vec<Variant> {
        let is_offered = |variant: &Variant| self.device.features().contains(variant.needs());
        Variant::ALL.into_iter().filter(is_offered).collect()
    }

    pub fn use_variant(&self, variant: Variant) {
        self.variant.set(variant);
    }

    /// Runs `work` at once in an error scope. The future gives the device's error, if any.
    pub(super) fn scoped<T, W: FnOnce() -> T>(
        &self,
        work: W,
    ) -> (T, LocalBoxFuture<'static, Option<Error>>) {
        let kinds = [
            wgpu::ErrorFilter::Validation,
            wgpu::ErrorFilter::Internal,
            wgpu::ErrorFilter::OutOfMemory,
        ];
        let scopes = kinds.map(|kind| self.device.push_error_scope(kind));
        let result = work();
        let verdicts = join_all(scopes.into_iter().rev().map(|scope| scope.pop()));
        (result, Box::pin(async { verdicts.await.into_iter().flatten().next().map(failed) }))
    }

    /// Runs `start` at once. Its result is returned only if the device has reported no failure of
    /// any kind.
    pub(super) fn guarded<'a, T: 'a, F: Future<Output = Result<T>> + 'a>(
        &'a self,
        start: impl FnOnce() -> F,
    ) -> LocalBoxFuture<'a, Result<T>> {
        let started = self.check().map(|()| self.scoped(start));
        Box::pin(async move {
            let (work, objection) = started?;
            let (result, objection) = self.watched(join(work, objection)).await?;
            if let Some(error) = objection {
                self.fault.get_or_init(|| error);
            }
            self.check().and(result)
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    /// Everything that awaits the device must go through here.
    pub(super) async fn watched<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.watchdog.watch(work).await.map_err(|hang| self.give_up(hang))
    }

    fn give_up(&self, hang: Error) -> Error {
        // Natively, dropping the last handle to a queue waits until it is idle.
        std::mem::forget(self.queue.clone());
        self.fault.get_or_init(|| hang).clone()
    }

    pub(super) fn submit(
        &self,
        commands: Option<wgpu::CommandBuffer>,
    ) -> Option<wgpu::SubmissionIndex> {
        let submission = self.queue.submit(commands);
        self.queue.on_submitted_work_done(self.watchdog.heartbeat());
        submission
    }

    /// Waits for a submission. A browser cannot block, and calls back by itself.
    pub(super) fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        if cfg!(target_arch = "wasm32") {
            return Ok(());
        }
        let ended = self.watchdog.poll(&self.device, submission);
        ended.map_err(|hang| self.give_up(hang))?.map(drop).map_err(lost)
    }

    /// Parameters at an offset, then this many buffers, of which only the last is written.
    pub(super) fn layout(&self, buffers: u32) -> wgpu::BindGroupLayout {
        let entry = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0 => wgpu::BufferBindingType::Uniform,
                    _ => wgpu::BufferBindingType::Storage { read_only: binding < buffers },
                },
                has_dynamic_offset: binding == 0,
                min_binding_size: None,
            },
            count: None,
        };
        let build = || {
            let entries = &(0..=buffers).map(entry).collect::<Vec<_>>();
            self.device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        };
        self.layouts.borrow_mut().entry(buffers).or_insert_with(build).clone()
    }

    pub(super) fn pipeline(&self, kernel: Kernel) -> wgpu::ComputePipeline {
        let compile = || {
            let source = wgpu::ShaderSource::Wgsl(kernel.source().into());
            let module = self
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
            let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&self.layout(kernel.buffers()))],
                ..Default::default()
            });
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&format!("{kernel:?}")),
                layout: Some(&layout),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        self.pipelines.borrow_mut().entry(kernel).or_insert_with(compile).clone()
    }

    pub(super) fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        };
        let number = self.buffers_made.replace(self.buffers_made.get() + 1);
        Buffer { inner: self.device.create_buffer(&descriptor), number }
    }

    /// Room for this many 32-bit values, all zero.
    pub(super) fn storage(&self, values: usize) -> Buffer {
        self.buffer(values * 4, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)
    }

    pub(super) fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Buffer {
        let buffer = self.storage(size_of_val(values) / 4);
        self.write(&buffer, values);
        buffer
    }

    /// Takes effect after all that has been submitted.
    pub(super) fn write<T: bytemuck::Pod>(&self, buffer: &Buffer, values: &[T]) {
        self.write_from(buffer, 0, values);
    }

    /// `first` counts in values of this type.
    pub(super) fn write_from<T: bytemuck::Pod>(&self, buffer: &Buffer, first: usize, values: &[T]) {
        let offset = (first * size_of::<T>()) as u64;
        self.queue.write_buffer(buffer, offset, bytemuck::cast_slice(values));
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.device.destroy();
    }
}

/// Freed when it is dropped. A browser would otherwise keep it until the next garbage collection.
pub(super) struct Buffer {
    inner: wgpu::Buffer,
    /// Unique among a device's buffers.
    pub number: u64,
}

impl std::ops::Deref for Buffer {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.inner
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.inner.destroy();
    }
}
