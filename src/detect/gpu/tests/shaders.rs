//! The shaders suit every compiler that they may meet, and agree with the host on their structs.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::detect::gpu::job::{self, Job};
use crate::detect::gpu::kernels::{KERNELS, Kernel};
use crate::detect::gpu::packed::Packed;
use crate::detect::hypothesis::Hypothesis;
use crate::features::Channels;
use crate::model::head::Heads;
use crate::model::{MAX_CLASSES, Model, ServingModel, random};

struct Shader {
    name: String,
    entry: &'static str,
    source: String,
}

/// Every kernel, for each kind of model.
fn shaders(texture_atomics: bool) -> Vec<Shader> {
    use Kernel::*;
    let kernels: [_; KERNELS] = [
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
    ];
    let models = [
        ("face", Model::open("face").unwrap()),
        ("255 classes", random::with_classes(0, MAX_CLASSES)),
        (
            "no heads",
            Model::new(ServingModel {
                heads: Heads::empty(3, crate::Orientation::Upright),
                ..ServingModel::clone(random::model(0).serving())
            }),
        ),
        ("Gall's channels and sums", random::variant(0, self::Channels::Gall, true)),
        ("templates", random::variant(0, self::Channels::Dominant, true)),
    ];
    let mut shaders = Vec::new();
    for (kind, model) in models {
        let constants = Packed::new(model.serving()).constants;
        let unused = if model.serving().spec.channels == self::Channels::Gall { Channels } else { GallChannels };
        for kernel in kernels.into_iter().filter(|&kernel| kernel != unused) {
            let source = kernel.source(&constants, texture_atomics);
            shaders.push(Shader { name: format!("{kernel:?} for {kind}"), entry: kernel.describe().entry, source });
        }
    }
    shaders
}

/// The shader in SPIR-V, MSL, HLSL and GLSL, as the size of each.
fn translate(shader: &Shader) -> Result<[usize; 4], Box<dyn std::error::Error>> {
    let stage = naga::ShaderStage::Compute;
    let module = naga::front::wgsl::parse_str(&shader.source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::TEXTURE_ATOMIC).validate(&module)?;
    let entry = Some((stage, shader.entry));
    let (module, info) = naga::back::pipeline_constants::process_overrides(&module, &info, entry, &Default::default())?;

    let spirv = spv::write_vec(&module, &info, &Default::default(), None)?;

    // Texture atomics came with Metal 3.1.
    let options = msl::Options { lang_version: (3, 1), ..Default::default() };
    let (metal, translated) = msl::write_string(&module, &info, &options, &Default::default())?;
    translated.entry_point_names.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut direct = String::new();
    let translated =
        hlsl::Writer::new(&mut direct, &Default::default(), &Default::default()).write(&module, &info, None)?;
    translated.entry_point_names.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut gl = String::new();
    let pipeline = glsl::PipelineOptions { shader_stage: stage, entry_point: shader.entry.into(), multiview: None };
    let options = glsl::Options { version: glsl::Version::new_gles(320), ..Default::default() };
    glsl::Writer::new(&mut gl, &module, &info, &options, &pipeline, Default::default())?.write()?;
    Ok([spirv.len(), metal.len(), direct.len(), gl.len()])
}

#[test]
fn every_kernel_translates_to_spirv_msl_hlsl_and_glsl() {
    for shader in [true, false].into_iter().flat_map(shaders) {
        let sizes = translate(&shader).unwrap_or_else(|error| panic!("{}: {error:?}", shader.name));
        assert!(sizes.iter().all(|&size| size > 100), "{}: {sizes:?}", shader.name);
    }
}

/// Logs each message of the compiler, and then how many shaders it compiled.
const TINT_SCRIPT: &str = r#"
    async function compile(shaders) {
        const device = await (await navigator.gpu.requestAdapter()).requestDevice();
        for (const [name, code] of shaders) {
            const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
            for (const { message } of messages.filter(({ type }) => type !== "info")) {
                console.log(`tint: ${name}: ${message}`);
            }
        }
        return shaders.length;
    }
    compile(SHADERS).catch(String).then((end) => console.log(`tint: compiled ${end}`));
"#;

/// Tint, in Chromium, is stricter than naga about uniform control flow. The web has no texture atomics.
#[test]
fn tint_accepts_every_kernel_and_refuses_a_divergent_barrier() {
    let divergent = "@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {
        if lane == 0u { workgroupBarrier(); }
    }";
    let mut sources = Vec::from_iter(shaders(false).into_iter().map(|shader| (shader.name, shader.source)));
    sources.push(("divergent".into(), divergent.into()));
    let folder = tempfile::tempdir().unwrap();
    let script = format!("const SHADERS = {};{TINT_SCRIPT}", serde_json::to_string(&sources).unwrap());
    std::fs::write(folder.path().join("compile.js"), script).unwrap();
    std::fs::write(folder.path().join("index.html"), r#"<meta charset="utf-8"><script src="compile.js"></script>"#)
        .unwrap();

    let mut command = Command::new("timeout");
    command.args(
        "300 chromium --headless --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --enable-logging=stderr"
            .split(' '),
    );
    command.args("--no-first-run --disable-background-networking --disable-component-update --disable-sync".split(' '));
    // Chromium will not start as root otherwise.
    if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
        command.arg("--no-sandbox");
    }
    command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    command.arg(format!("file://{}", folder.path().join("index.html").display()));
    let mut chromium = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = Vec::new();
    for line in BufReader::new(chromium.stderr.take().unwrap()).lines().map_while(Result::ok) {
        said.extend(line.split_once("\"tint: ").map(|(_, message)| message.to_owned()));
        if line.contains("tint: compiled") {
            break;
        }
    }
    // `timeout` passes this signal on, which it could not do with the one that `Child::kill` sends.
    Command::new("sh").args(["-c", &format!("kill {}", chromium.id())]).status().unwrap();
    chromium.wait().unwrap();
    let [refusal, end] = &said[..] else { panic!("`.ci/run` installs Chromium, which said {said:#?}") };
    assert!(refusal.starts_with("divergent: ") && refusal.contains("uniform control flow"), "{refusal}");
    assert!(end.starts_with(&format!("compiled {}\"", sources.len())), "{end}");
}

#[test]
fn host_structs_have_the_shaders_layout() {
    let source = Kernel::Verify.source(&Packed::new(random::model(0).serving()).constants, true);
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    let layout =
        |name: &str| match &module.types.iter().find(|(_, kind)| kind.name.as_deref() == Some(name)).unwrap().1.inner {
            naga::TypeInner::Struct { members, span } => (
                Vec::from_iter(members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize))),
                *span as usize,
            ),
            other => panic!("{name} is {other:?}"),
        };
    macro_rules! host {
        ($kind:ty: $($field:ident),+) => {
            (vec![$((stringify!($field).to_string(), std::mem::offset_of!($kind, $field))),+], size_of::<$kind>())
        };
    }
    assert_eq!(layout("Area"), host!(crate::features::Area: x, y, w, h));
    assert_eq!(
        layout("Tile"),
        host!(job::Tile: cells, patches, hough, blocks, work_before, extent, size, step, octave, first_cell, first_vote)
    );
    let job = host!(Job: work, tile_count, first_row, first_octave, last_octave, first_peak, peak_count, stamp, padding, source, octaves, tiles);
    assert_eq!(layout("Job"), job);
    assert_eq!(layout("Hypothesis"), host!(Hypothesis: edges, peak, tile, plane, votes, logit, angle, padding));
    let sums = vec![("hypothesis".into(), 0), ("sums".into(), size_of::<Hypothesis>())];
    assert_eq!(layout("Verified"), (sums, job::verified_bytes(random::model(0).serving()) as usize));
    assert_eq!(layout("Source"), host!(job::Source: start, row_step, column_step, row_shift, column_shift, gains));
    let (mut results, size) = host!(job::Tally: count, peaks, stamp);
    results.push(("list".into(), size));
    assert_eq!(layout("Results").0, results);
}
