//! A folder of pictures with no labels, each of which is one object, cropped tightly.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::dataset::annotations::{Annotations, Entry, FRACTIONS, Parsed, Shape, UNNAMED};
use crate::dataset::discovery::paths::{absolute, folder_of, is_label_file, parents};
use crate::dataset::discovery::split::Split;
use crate::dataset::text::{self, extension};
use crate::images;

/// What [`Origin::formats`](crate::dataset::Origin::formats) calls a folder of crops.
pub const FORMAT: &str = "crops";

/// Names of folders that hold no object.
const BACKGROUND: [&str; 6] = ["background", "backgrounds", "bg", "neg", "negative", "negatives"];
/// Names that labelled datasets give to their folders of whole photos.
const PHOTOS: [&str; 7] = ["images", "img", "imgs", "jpegimages", "photos", "pictures", "frames"];
/// Words by which the name of a folder says that it holds crops.
const CROPS: [&str; 3] = ["crop", "crops", "cropped"];

/// From this many pixels a picture is more likely a photo than a crop. Crops are often resized to 256 squared.
const PHOTO_PIXELS: u64 = 320 * 240;
/// The longer side of the smallest common camera frame, a thermal one.
const LEAST_FRAME: u32 = 160;
/// The proportions of camera frames.
const FRAME_RATIOS: [f32; 4] = [5.0 / 4.0, 4.0 / 3.0, 3.0 / 2.0, 16.0 / 9.0];
/// How many pictures of a class are measured: enough for a steady median.
const SAMPLE: usize = 101;

const REMEDY: &str = "if each image is one object, cropped tightly, call their folder `crops`";

/// One crop or background image.
struct Picture {
    file: PathBuf,
    split: Option<Split>,
    /// The folder that names its class, if it lies in one.
    class_folder: Option<PathBuf>,
}

/// Reads the `files` of `root` as crops. An error says what shows that they are photos whose labels are missing.
pub fn read(root: &Path, files: &[PathBuf]) -> Parsed<Annotations> {
    let pictures: Vec<_> = files.iter().filter(|file| images::is_image(file)).collect();
    if pictures.len() < 2 {
        return Err("a folder of crops needs two images or more".into());
    }
    let root = unwrapped(root, &pictures);
    let is_declared = is_declared(&root, &pictures);
    check_files(files, &pictures)?;
    if !is_declared {
        check_surroundings(&root, &pictures)?;
    }

    let pictures = sort(&root, &pictures);
    let has_classes =
        pictures.iter().filter_map(|picture| picture.class_folder.as_deref()).any(|folder| !is_background(folder));
    let own_class = absolute(&root).ancestors().find(|folder| Split::named(&name(folder)).is_none()).map(class_name);
    let mut annotations = Annotations::default();
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    let mut loose = 0;
    for Picture { file, split, class_folder } in &pictures {
        let class = match class_folder {
            Some(folder) if is_background(folder) => None,
            Some(folder) => folder.file_name().map(|name| name.display().to_string()),
            None if has_classes => {
                loose += 1;
                continue;
            }
            None => own_class.clone(),
        };
        let source = class_folder.as_ref().unwrap_or(&root);
        if class.is_some() {
            by_folder.entry(source).or_default().push(file.as_path());
        }
        let shapes = Vec::from_iter(class.map(|class| Shape::new(class, Ok([0.0, 0.0, 1.0, 1.0]))));
        let file = Some(file.clone());
        annotations.entries.push(Entry {
            source: source.clone(),
            file,
            split: *split,
            frame: FRACTIONS,
            shapes,
            ..Entry::default()
        });
    }
    for (folder, files) in by_folder {
        check_sizes(folder, &files, is_declared)?;
    }
    if loose > 0 {
        annotations.warnings.push(format!("{}: left out {loose} images that lie in no class's folder", root.display()));
    }
    Ok(annotations)
}

/// A folder's name in lower case.
fn name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn says_crops(folder: &Path) -> bool {
    name(folder).split(|letter: char| !letter.is_alphabetic()).any(|word| CROPS.contains(&word))
}

/// Whether the names of the folders say that they hold crops. `crops/images` may well hold photos of plants.
fn is_declared(root: &Path, pictures: &[&PathBuf]) -> bool {
    let root = absolute(root);
    let is_named = says_crops(&root) || CROPS.contains(&name(folder_of(&root)).as_str());
    is_named && photo_folder(&root, pictures).is_none()
}

/// A folder between `top` and one of `pictures` that is named as one of whole photos.
fn photo_folder(top: &Path, pictures: &[&PathBuf]) -> Option<String> {
    let folders: BTreeSet<_> = pictures.iter().map(|file| folder_of(file)).collect();
    folders.into_iter().map(absolute).find_map(|folder| {
        let within = folder.ancestors().take_while(|above| above.starts_with(top));
        within.map(name).find(|name| PHOTOS.contains(&name.as_str()))
    })
}

fn is_background(folder: &Path) -> bool {
    BACKGROUND.contains(&name(folder).as_str())
}

/// The class of a flat folder: its name, unless that only says what kind of files it holds.
fn class_name(folder: &Path) -> String {
    let own = if extension(folder) == "zip" { folder.file_stem() } else { folder.file_name() };
    let own = own.unwrap_or_default().display().to_string();
    let is_generic = own.is_empty() || CROPS.iter().chain(&PHOTOS).any(|word| own.eq_ignore_ascii_case(word));
    if is_generic { UNNAMED.into() } else { own }
}

/// `root`, or the one folder in it that holds every picture, if that is a zip's top folder or is named for crops.
fn unwrapped(root: &Path, pictures: &[&PathBuf]) -> PathBuf {
    let top = pictures[0].ancestors().skip(1).find(|folder| folder.parent() == Some(root));
    let top = top.filter(|top| pictures.iter().all(|file| file.starts_with(top)));
    top.filter(|top| extension(root) == "zip" || says_crops(top)).unwrap_or(root).to_owned()
}

/// Gives each picture its split and its class's folder, which may come in either order.
fn sort(root: &Path, pictures: &[&PathBuf]) -> Vec<Picture> {
    let folders = |file: &'_ Path| -> Vec<PathBuf> {
        let depth = file.strip_prefix(root).map_or(1, |inside| inside.iter().count());
        file.ancestors().take(depth).skip(1).map(Path::to_owned).collect()
    };
    let is_class = |folder: &&PathBuf| Split::named(&name(folder)).is_none() && !is_background(folder);
    let all: BTreeSet<_> = pictures.iter().flat_map(|file| folders(file)).collect();
    let with_classes: HashSet<_> = all.iter().filter(is_class).map(|folder| folder_of(folder)).collect();
    // Beside `car`, `train` is a vehicle.
    let split_of = |folder: &PathBuf| {
        Split::named(&name(folder)).filter(|&split| split != Split::Train || !with_classes.contains(folder_of(folder)))
    };
    let picture = |file: &&PathBuf| {
        let folders = folders(file);
        let class_folder = folders.iter().rfind(|folder| split_of(folder).is_none()).cloned();
        Picture { file: (*file).clone(), split: folders.iter().rev().find_map(split_of), class_folder }
    };
    pictures.iter().map(picture).collect()
}

/// Fails if a file among the pictures may hold labels that were not understood.
fn check_files(files: &[PathBuf], pictures: &[&PathBuf]) -> Parsed<()> {
    let stems: HashSet<_> = pictures.iter().map(|file| text::stem(file)).collect();
    let is_note = |file: &Path| {
        let stem = text::stem(file).to_lowercase();
        ["readme", "licen", "copying", "credit", "note", "source"].iter().any(|word| stem.starts_with(word))
    };
    let may_label = |file: &&PathBuf| {
        !images::is_image(file) && (stems.contains(&text::stem(file)) || (is_label_file(file) && !is_note(file)))
    };
    match files.iter().find(may_label) {
        Some(file) => {
            Err(format!("{} may hold labels in another; move it away if the images are crops", file.display()))
        }
        None => Ok(()),
    }
}

/// Fails if the pictures lie as those of a labelled dataset do, or a label file near them names one.
fn check_surroundings(root: &Path, pictures: &[&PathBuf]) -> Parsed<()> {
    let files: Vec<_> = pictures.iter().step_by(pictures.len().div_ceil(SAMPLE)).map(|file| absolute(file)).collect();
    if let Some(labels) = labels_around(root, &files) {
        return Err(format!("{} labels these images: give that, or the folder that holds both", labels.display()));
    }
    let root = absolute(root);
    let top = if Split::named(&name(&root)).is_some() { folder_of(&root) } else { &root };
    match photo_folder(top, pictures) {
        Some(name) => Err(format!("`{name}` is named as a folder of whole photos; {REMEDY}")),
        None => Ok(()),
    }
}

/// A label file beside `root`, or in a folder of labels beside it, that is about one of `pictures`.
fn labels_around(root: &Path, pictures: &[PathBuf]) -> Option<PathBuf> {
    let mut nearby = Vec::new();
    for parent in parents(root) {
        nearby.extend(images::walk(&parent, 1).flatten());
        for entry in parent.read_dir().into_iter().flatten().flatten() {
            if ["label", "annot"].iter().any(|word| name(&entry.path()).contains(word)) {
                nearby.extend(images::walk(&entry.path(), 2).flatten());
            }
        }
    }
    nearby.retain(|file| is_label_file(file));
    let stems: HashSet<_> = pictures.iter().map(|file| text::stem(file)).collect();
    let names_one = |file: &&PathBuf| {
        let Ok(text) = text::read(file) else { return false };
        let paths =
            text.split(['"', '\'', '<', '>', ',', ';', '\t', '\r', '\n']).filter(|field| images::is_image(field));
        paths.map(text::path).any(|path| pictures.iter().any(|picture| picture.ends_with(&path)))
    };
    let sidecar = nearby.iter().find(|file| stems.contains(&text::stem(file)));
    sidecar.map(|file| folder_of(file).to_owned()).or_else(|| nearby.iter().find(names_one).cloned())
}

/// Fails if one class's pictures have the size of whole photos.
fn check_sizes(folder: &Path, files: &[&Path], is_declared: bool) -> Parsed<()> {
    let sample = files.iter().step_by(files.len().div_ceil(SAMPLE));
    let sizes = sample.filter_map(|file| images::dimensions(file).ok());
    let mut sizes: Vec<_> = sizes.map(|(width, height)| (width.max(height), width.min(height))).collect();
    let pixels = |&(long, short): &(u32, u32)| u64::from(long) * u64::from(short);
    sizes.sort_by_key(pixels);
    let Some(&median) = sizes.get(sizes.len() / 2) else { return Ok(()) };
    let (long, short) = median;
    let is_large = pixels(&median) >= PHOTO_PIXELS;
    // Crops differ in size, or are resized to a square or to their object's proportions.
    let are_frames = sizes.len() > 1
        && 2 * sizes.iter().filter(|&&size| size == median).count() > sizes.len()
        && long >= LEAST_FRAME
        && FRAME_RATIOS.iter().any(|ratio| (short as f32 * ratio - long as f32).abs() <= 1.0);
    let finding = format!("the images in {} look like whole photos, at {long}x{short}", folder.display());
    match is_declared {
        true if is_large && are_frames => Err(format!("{finding}; give their labels, or crop each to its object")),
        false if is_large || are_frames => Err(format!("{finding}; {REMEDY}")),
        _ => Ok(()),
    }
}
