//! The compute pipelines, and what each of them binds.

/// Workgroups in each row of a long dispatch. No device allows more than 65,535.
pub(super) const GROUPS_A_ROW: u32 = 32768;

/// A resource, numbered as in the shaders.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Binding {
    Job,
    Frame,
    Octaves,
    Cells,
    Model,
    Hough,
    Peaks,
    Results,
    FrameTexture,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kernel {
    FromFrame,
    FromTexture,
    FromFifth,
    FromTenth,
    Channels,
    GallChannels,
    Clear,
    Vote,
    Peaks,
    MeanShift,
    Regress,
    Verify,
}

pub(super) const KERNELS: usize = Kernel::Verify as usize + 1;

pub(super) struct Description {
    /// The stage that its time counts towards.
    pub stage: &'static str,
    pub entry: &'static str,
    files: &'static [&'static str],
    pub bindings: &'static [Binding],
}

macro_rules! shaders {
    ($($name:literal),+) => { &[$(include_str!(concat!("../../../shaders/", $name, ".wgsl"))),+] };
}

impl Kernel {
    pub fn describe(self) -> Description {
        use Binding::{Cells, Frame, FrameTexture, Hough, Job, Model, Octaves, Peaks, Results};
        const PYRAMID: &[&str] = shaders!("pyramid");
        const VOTE: &[&str] = shaders!("split", "vote");
        let (stage, entry, files, bindings): (_, _, &[_], &[_]) = match self {
            Self::FromFrame => ("pyramid", "from_frame", PYRAMID, &[Job, Frame, Octaves]),
            Self::FromTexture => ("pyramid", "from_texture", PYRAMID, &[Job, Octaves, FrameTexture]),
            Self::FromFifth => ("pyramid", "from_fifth", PYRAMID, &[Job, Octaves]),
            Self::FromTenth => ("pyramid", "from_tenth", PYRAMID, &[Job, Octaves]),
            Self::Channels => ("channels", "channels", shaders!("channels", "standard"), &[Job, Octaves, Cells]),
            Self::GallChannels => ("channels", "channels", shaders!("channels", "gall"), &[Job, Octaves, Cells, Model]),
            Self::Clear => ("vote", "clear", VOTE, &[Job, Hough, Peaks]),
            Self::Vote => ("vote", "vote", VOTE, &[Job, Cells, Model, Hough]),
            Self::Peaks => ("peaks", "find_peaks", shaders!("peaks"), &[Job, Model, Hough, Peaks]),
            Self::MeanShift => ("mean shift", "mean_shift", shaders!("mean_shift"), &[Job, Model, Hough, Peaks]),
            Self::Regress => (
                "regress",
                "regress",
                shaders!("turned", "window", "head", "gate", "regress"),
                &[Job, Cells, Model, Peaks],
            ),
            Self::Verify => (
                "verify",
                "verify",
                shaders!("turned", "window", "head", "verify"),
                &[Job, Cells, Model, Peaks, Results],
            ),
        };
        Description { stage, entry, files, bindings }
    }

    pub fn source(self, constants: &str, texture_atomics: bool) -> String {
        let hough: &[_] = if texture_atomics { shaders!("hough_texture") } else { shaders!("hough_buffer") };
        let common: &[_] = shaders!("common");
        [&[constants], common, hough, self.describe().files].concat().concat()
    }

    pub fn compile(self, device: &wgpu::Device, source: String) -> wgpu::ComputePipeline {
        let label = Some(self.describe().entry);
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        // Every kernel writes its workgroup memory before it reads it.
        let compilation_options =
            wgpu::PipelineCompilationOptions { zero_initialize_workgroup_memory: false, ..Default::default() };
        let descriptor = wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &module,
            entry_point: label,
            compilation_options,
            cache: None,
        };
        device.create_compute_pipeline(&descriptor)
    }
}

/// The shape of a dispatch of `groups` workgroups that `group_number` counts.
pub(super) fn folded(groups: u32) -> [u32; 2] {
    [groups.min(GROUPS_A_ROW), groups.div_ceil(GROUPS_A_ROW)]
}
