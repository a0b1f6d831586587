//! The flags for tracking and counting.

use houghforest::track::{Line, Zone};

const HEADING: &str = "Tracking and counting";

#[derive(clap::Args)]
pub struct CountArgs {
    /// Give each object an id that lasts through low scores and short occlusions, and smooth its box
    #[arg(long, help_heading = HEADING)]
    pub track: bool,
    /// Count the objects whose centre crosses this line, in pixels; it may be repeated
    #[arg(long = "line", value_name = "[NAME=]X1,Y1,X2,Y2", value_parser = line)]
    #[arg(allow_hyphen_values = true, help_heading = HEADING)]
    pub lines: Vec<Named<Line>>,
    /// Count and time the objects whose centre is in this polygon, in pixels; it may be repeated
    #[arg(long = "zone", value_name = "[NAME=]X1,Y1,X2,Y2,X3,Y3...", value_parser = zone)]
    #[arg(allow_hyphen_values = true, help_heading = HEADING)]
    pub zones: Vec<Named<Zone>>,
    /// Draw boxes without their class, id and score
    #[arg(long, help_heading = HEADING)]
    pub no_captions: bool,
}

/// A line or a zone. Its name is empty until it is given one.
#[derive(Clone)]
pub struct Named<T> {
    pub name: String,
    pub shape: T,
}

fn line(text: &str) -> Result<Named<Line>, String> {
    let Named { name, shape: points } = points(text)?;
    let [from, to] = points[..] else { return Err("expected two points, such as 320,0,320,480".into()) };
    Ok(Named { name, shape: Line::new(from, to).map_err(|error| error.to_string())? })
}

fn zone(text: &str) -> Result<Named<Zone>, String> {
    let Named { name, shape: points } = points(text)?;
    Ok(Named { name, shape: Zone::new(&points).map_err(|error| error.to_string())? })
}

/// Reads a name and points. Those may come as they are copied from other tools: `[[0, 5], [9, 5]]` or `0,5 9,5`.
fn points(text: &str) -> Result<Named<Vec<[f32; 2]>>, String> {
    let (name, list) = text.rsplit_once('=').unwrap_or(("", text));
    let mut numbers = Vec::new();
    let is_separator = |letter: char| letter.is_whitespace() || ",;()[]".contains(letter);
    for word in list.split(is_separator).filter(|word| !word.is_empty()) {
        let number = word.parse().ok().filter(|number: &f32| number.is_finite());
        numbers.push(number.ok_or_else(|| format!("{word:?} is not a number of pixels"))?);
    }
    let (points, []) = numbers.as_chunks() else {
        return Err(format!("expected an x and a y for each point, but there are {} numbers", numbers.len()));
    };
    if !numbers.is_empty() && numbers.iter().all(|number| (0.0..=1.0).contains(number)) {
        return Err("expected pixels, and not shares of the frame".into());
    }
    Ok(Named { name: name.trim().into(), shape: points.to_vec() })
}
