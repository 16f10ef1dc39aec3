//! Puts each kernel's WGSL together.

use serde::{Deserialize, Serialize};
use whosenorm_model::Format;

const GATED: &str = include_str!("shaders/gated.wgsl");
const NODE: &str = include_str!("shaders/node.wgsl");
const PRODUCT: &str = include_str!("shaders/product.wgsl");

/// Ways to feed the one matmul skeleton. Which is fastest depends on the adapter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Variant {
    Registers,
    Workgroup,
    WorkgroupF16,
    Subgroup,
}

impl Variant {
    pub const ALL: [Self; 4] =
        [Self::Registers, Self::Workgroup, Self::WorkgroupF16, Self::Subgroup];

    pub fn name(self) -> &'static str {
        match self {
            Self::Registers => "register tiles",
            Self::Workgroup => "workgroup tiles",
            Self::WorkgroupF16 => "workgroup tiles in f16",
            Self::Subgroup => "subgroups",
        }
    }

    pub(super) fn needs(self) -> wgpu::Features {
        match self {
            Self::Registers | Self::Workgroup => wgpu::Features::empty(),
            Self::WorkgroupF16 => wgpu::Features::SHADER_F16,
            Self::Subgroup => wgpu::Features::SUBGROUP,
        }
    }

    /// The rows and the tokens that one workgroup takes.
    pub(super) fn tile(self) -> (usize, usize) {
        match self {
            Self::Registers => (512, 8),
            Self::Workgroup | Self::WorkgroupF16 => (64, 64),
            Self::Subgroup => (128, 32),
        }
    }

    fn source(self, format: Format) -> String {
        let workgroup = include_str!("shaders/variants/workgroup.wgsl");
        let (directive, parts): (&str, &[&str]) = match self {
            Self::Registers => ("", &[include_str!("shaders/variants/registers.wgsl")]),
            // Float weights would lose digits in 16 bits.
            Self::WorkgroupF16 if !format.is_float() => {
                ("enable f16;\n", &[workgroup, include_str!("shaders/variants/staged_f16.wgsl")])
            }
            Self::Workgroup | Self::WorkgroupF16 => {
                ("", &[workgroup, include_str!("shaders/variants/staged_f32.wgsl")])
            }
            // Browsers need the directive, and naga refuses it.
            Self::Subgroup => (
                if cfg!(target_arch = "wasm32") { "enable subgroups;\n" } else { "" },
                &[include_str!("shaders/variants/subgroup.wgsl")],
            ),
        };
        let skeleton = reading(format, include_str!("shaders/matmul.wgsl"));
        [directive, GATED, PRODUCT, &skeleton, &parts.concat()].concat()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kernel {
    Embed(Format),
    Matmul(Format, Variant),
    FewTokens(Format),
    Norm,
    HeadNorm,
    Rope,
    Gate,
    Attention { head_size: usize, is_masked: bool, reads_cache: bool },
    Activate,
    Add,
    CopyRows,
    Reduce,
    ScaledCopy,
    Scatter,
    GateGradient,
    NormGradient,
    AttentionGradient { head_size: usize },
    LogitGradient,
    MatrixGradient,
}

impl Kernel {
    pub fn source(self) -> String {
        match self {
            Self::Embed(format) => reading(format, include_str!("shaders/embed.wgsl")),
            Self::Matmul(format, variant) => variant.source(format),
            Self::FewTokens(format) => {
                [GATED, PRODUCT, &reading(format, include_str!("shaders/few_tokens.wgsl"))].concat()
            }
            Self::Norm => include_str!("shaders/norm.wgsl").into(),
            Self::HeadNorm => include_str!("shaders/head_norm.wgsl").into(),
            Self::Rope => include_str!("shaders/rope.wgsl").into(),
            Self::Add => include_str!("shaders/add.wgsl").into(),
            Self::CopyRows => include_str!("shaders/copy_rows.wgsl").into(),
            Self::Gate => [GATED, include_str!("shaders/gate.wgsl")].concat(),
            Self::Attention { head_size, is_masked, reads_cache } => {
                let kernel = by_head(include_str!("shaders/attention.wgsl"), head_size / 4);
                format!(
                    "const IS_MASKED = {is_masked};\nconst READS_CACHE = {reads_cache};\n{kernel}"
                )
            }
            Self::Activate => [GATED, include_str!("shaders/activate.wgsl")].concat(),
            Self::Reduce => include_str!("shaders/reduce.wgsl").into(),
            Self::ScaledCopy => include_str!("shaders/training/copy.wgsl").into(),
            Self::Scatter => include_str!("shaders/training/scatter.wgsl").into(),
            Self::GateGradient => include_str!("shaders/training/gate_gradient.wgsl").into(),
            Self::NormGradient => include_str!("shaders/training/norm_gradient.wgsl").into(),
            Self::AttentionGradient { head_size } => {
                by_head(include_str!("shaders/training/attention_gradient.wgsl"), head_size / 4)
            }
            Self::LogitGradient => include_str!("shaders/training/logit_gradient.wgsl").into(),
            Self::MatrixGradient => include_str!("shaders/training/matrix_gradient.wgsl").into(),
        }
    }

    /// After the parameters come this many buffers. Only the last is written.
    pub fn buffers(self) -> u32 {
        match self {
            Self::Activate => 1,
            Self::HeadNorm | Self::Rope | Self::Gate | Self::Add | Self::ScaledCopy => 2,
            Self::Attention { .. } | Self::AttentionGradient { .. } => 5,
            _ => 3,
        }
    }
}

/// A kernel that reads weights, with the loader for their format.
fn reading(format: Format, kernel: &str) -> String {
    let loader: &[&str] = match format {
        Format::F32 => &[
            include_str!("shaders/formats/unscaled.wgsl"),
            include_str!("shaders/formats/f32.wgsl"),
        ],
        Format::F16 => &[
            include_str!("shaders/formats/unscaled.wgsl"),
            include_str!("shaders/formats/f16.wgsl"),
        ],
        Format::Bf16 => &[
            include_str!("shaders/formats/unscaled.wgsl"),
            include_str!("shaders/formats/bf16.wgsl"),
        ],
        Format::Q8_0 => &[include_str!("shaders/formats/q8_0.wgsl")],
        Format::Q4_0 => &[include_str!("shaders/formats/q4_0.wgsl")],
        Format::Q4_1 => &[include_str!("shaders/formats/q4_1.wgsl")],
        Format::Q5_0 => &[include_str!("shaders/formats/q5_0.wgsl")],
        Format::Q5_1 => &[include_str!("shaders/formats/q5_1.wgsl")],
        Format::Q4K => &[
            include_str!("shaders/formats/k_scales.wgsl"),
            include_str!("shaders/formats/q4_k.wgsl"),
        ],
        Format::Q5K => &[
            include_str!("shaders/formats/k_scales.wgsl"),
            include_str!("shaders/formats/q5_k.wgsl"),
        ],
        Format::Q6K => &[include_str!("shaders/formats/q6_k.wgsl")],
    };
    [include_str!("shaders/weights.wgsl"), &loader.concat(), kernel].concat()
}

/// An attention kernel for heads of this many quads.
fn by_head(kernel: &str, quads: usize) -> String {
    let own_quads = quads.div_ceil(8);
    let kernel = unrolled(&unrolled(kernel, "QUAD", quads), "OWN", own_quads);
    format!("const QUADS = {quads}u;\nconst OWN_QUADS = {own_quads}u;\n{NODE}{kernel}")
}

/// Repeats each line that begins with `EACH_` and the name, with a number in the name's place.
/// That keeps a head in registers. It also keeps long prompts under lavapipe's cap of 65,535 loop
/// iterations a thread, past which it stops looping without an error.
fn unrolled(kernel: &str, name: &str, count: usize) -> String {
    let numbered = |statement: &str, number: usize| {
        let ends = ["]", ",", ")", " "];
        ends.iter().fold(statement.to_owned(), |statement, end| {
            statement.replace(&format!("{name}{end}"), &format!("{number}u{end}"))
        })
    };
    let expand = |line: &str| match line.trim_start().strip_prefix(&format!("EACH_{name} ")) {
        Some(statement) => (0..count).map(|number| numbered(statement, number) + "\n").collect(),
        None => format!("{line}\n"),
    };
    kernel.lines().map(expand).collect()
}
