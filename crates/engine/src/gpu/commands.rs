//! Records dispatches, and submits them in bounded portions.

use std::collections::HashMap;
use std::ops::Range;

use futures::channel::oneshot;
use whosenorm_api::Result;

use super::context::{Buffer, Context, lost};
use super::kernel::{Kernel, Variant};
use super::matrix::TILE;

/// WebGPU's default alignment for offsets into a uniform buffer, in words.
const PARAMETER_WORDS: usize = 64;
const DISPATCHES_PER_SUBMISSION: usize = 64;

/// `width` values for each of `tokens` tokens, one token after another.
#[derive(Clone, Copy)]
pub struct Activations<'a> {
    pub values: &'a Buffer,
    pub tokens: usize,
    pub width: usize,
}

impl Activations<'_> {
    /// Kernels count values in fours.
    pub fn quads(&self) -> u32 {
        self.width as u32 / 4
    }
}

/// Bind groups, which are built once for each set of buffers.
pub struct Bindings {
    uniforms: Buffer,
    groups: HashMap<Vec<u64>, wgpu::BindGroup>,
}

impl Bindings {
    pub fn new(context: &Context) -> Self {
        let bytes = DISPATCHES_PER_SUBMISSION * PARAMETER_WORDS * 4;
        Self {
            uniforms: context.buffer(bytes, wgpu::BufferUsages::UNIFORM),
            groups: HashMap::new(),
        }
    }

    fn group(&mut self, context: &Context, buffers: &[&Buffer]) -> wgpu::BindGroup {
        let build = || {
            let uniform = wgpu::BufferBinding {
                buffer: &self.uniforms,
                offset: 0,
                size: wgpu::BufferSize::new(PARAMETER_WORDS as u64 * 4),
            };
            let resources = std::iter::once(wgpu::BindingResource::Buffer(uniform))
                .chain(buffers.iter().map(|buffer| buffer.as_entire_binding()));
            let entries: Vec<_> = (0..)
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            context.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &context.layout(buffers.len() as u32),
                entries: &entries,
            })
        };
        let key = buffers.iter().map(|buffer| buffer.number).collect();
        self.groups.entry(key).or_insert_with(build).clone()
    }
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 2],
}

pub struct Commands<'a> {
    pub context: &'a Context,
    bindings: &'a mut Bindings,
    pub variant: Variant,
    parameters: Vec<u32>,
    pending: Vec<Dispatch>,
    flops: u64,
}

impl<'a> Commands<'a> {
    pub fn new(context: &'a Context, bindings: &'a mut Bindings) -> Self {
        let variant = context.variant.get();
        Self { context, bindings, variant, parameters: Vec::new(), pending: Vec::new(), flops: 0 }
    }

    /// `params` is the kernel's uniform at binding 0, and `buffers` are the next bindings.
    pub fn dispatch(
        &mut self,
        kernel: Kernel,
        params: impl bytemuck::Pod,
        buffers: &[&Buffer],
        groups: [usize; 2],
        flops: u64,
    ) {
        if self.pending.len() == DISPATCHES_PER_SUBMISSION
            || self.flops + flops > self.context.limits.submission_flops
        {
            self.submit();
        }
        self.pending.push(Dispatch {
            pipeline: self.context.pipeline(kernel),
            bindings: self.bindings.group(self.context, buffers),
            groups: groups.map(|count| count as u32),
        });
        self.parameters.extend(bytemuck::cast_slice::<_, u32>(&[params]));
        self.parameters.resize(self.pending.len() * PARAMETER_WORDS, 0);
        self.flops += flops;
    }

    /// Splits the tokens into chunks that each fit one submission, and gives each chunk's cost.
    pub fn portions(&self, tokens: usize, flops_per_token: u64) -> Vec<(Range<usize>, u64)> {
        let fitting =
            (self.context.limits.submission_flops / flops_per_token).min(1 << 20) as usize;
        let step = (fitting / TILE).max(1) * TILE;
        let runs = (0..tokens).step_by(step).map(|first| first..(first + step).min(tokens));
        runs.map(|run| (run.clone(), run.len() as u64 * flops_per_token)).collect()
    }

    fn submit(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (at, Dispatch { pipeline, bindings, groups: [x, y] }) in
            (0..).zip(self.pending.drain(..))
        {
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bindings, &[at * PARAMETER_WORDS as u32 * 4]);
            pass.dispatch_workgroups(x, y, 1);
        }
        drop(pass);
        self.context.write(&self.bindings.uniforms, &self.parameters);
        self.context.submit(Some(encoder.finish()));
        self.parameters.clear();
        self.flops = 0;
    }

    /// Submits all that is recorded, and starts to fetch a buffer's first values.
    pub fn read(&mut self, buffer: &Buffer, values: usize) -> Readback {
        self.submit();
        let staging = self.context.buffer(values * 4, wgpu::BufferUsages::MAP_READ);
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, staging.size());
        let submission = self.context.submit(Some(encoder.finish()));
        let (sender, mapped) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
        Readback { staging, submission, mapped }
    }
}

/// A pending read from the device. More work can be submitted meanwhile.
pub struct Readback {
    staging: Buffer,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl Readback {
    pub async fn values(self, context: &Context) -> Result<Vec<f32>> {
        context.wait(self.submission)?;
        self.mapped.await.map_err(lost)?.map_err(|_| lost("its results could not be read"))?;
        Ok(bytemuck::pod_collect_to_vec(&self.staging.get_mapped_range(..).map_err(lost)?))
    }
}
