//! An XML document as a tree, so that readers need not care about the order or case of tags.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::dataset::annotations::Parsed;
use crate::dataset::text;

const MAX_DEPTH: usize = 128;
const MAX_TAGS: usize = 20_000_000;

/// An element. Its name and those of its attributes are in lower case.
#[derive(Default)]
pub struct Node {
    pub name: String,
    pub children: Vec<Node>,
    attributes: Vec<(String, String)>,
    pub text: String,
}

impl Node {
    /// The root element.
    pub fn parse(text: &str) -> Parsed<Self> {
        if text.bytes().filter(|&byte| byte == b'<').count() > MAX_TAGS {
            return Err(format!("more than the limit of {MAX_TAGS} XML tags"));
        }
        let mut reader = Reader::from_str(text);
        // Labelling tools write file and class names without escaping them.
        reader.config_mut().allow_dangling_amp = true;
        reader.config_mut().expand_empty_elements = true;
        Self::root(&mut reader).map_err(|cause| {
            let before = text.bytes().take(reader.buffer_position() as usize);
            // The innermost error says most, and may quote the file, line breaks and all.
            let chain = std::iter::successors(Some(&*cause), |cause| cause.source());
            let cause = chain.last().unwrap_or(&*cause).to_string().replace(char::is_control, " ");
            format!("line {}: {cause}", 1 + before.filter(|&byte| byte == b'\n').count())
        })
    }

    fn root(reader: &mut Reader<&[u8]>) -> Result<Self, Box<dyn std::error::Error>> {
        let mut node = Self::default();
        let mut parents = Vec::new();
        loop {
            match reader.read_event()? {
                Event::Start(_) if parents.len() == MAX_DEPTH => Err(format!("nested past the limit of {MAX_DEPTH}"))?,
                Event::Start(start) => parents.push(std::mem::replace(&mut node, Self::open(&start)?)),
                Event::End(_) => {
                    let child = std::mem::replace(&mut node, parents.pop().ok_or("a tag is closed twice")?);
                    node.children.push(child);
                }
                Event::Text(text) if node.text.is_empty() => node.text += text.into_inner().trim_start(),
                Event::Text(text) => node.text += &text.into_inner(),
                Event::CData(text) => node.text += &text.into_inner(),
                Event::GeneralRef(name) => node.text += &unescape(&format!("&{};", name.into_inner()))?,
                Event::Eof if !parents.is_empty() => Err(format!("the file ends inside <{}>", node.name))?,
                Event::Eof if node.children.len() > 1 => Err("more than one root element")?,
                Event::Eof => return Ok(node.children.pop().ok_or("holds no XML")?),
                _ => {}
            }
        }
    }

    fn open(start: &BytesStart) -> quick_xml::Result<Self> {
        let mut node = Self { name: start.local_name().as_ref().to_lowercase(), ..Self::default() };
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            node.attributes.push((attribute.key.as_ref().to_lowercase(), value.into_owned()));
        }
        Ok(node)
    }

    /// The children called `name`.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The attribute called `name`, or else the text of such a child, or else nothing.
    pub fn get<'a>(&'a self, name: &'a str) -> &'a str {
        let attribute = self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        attribute.or_else(|| self.all(name).next().map(|child| &child.text)).map_or("", |text| text.trim())
    }

    pub fn number(&self, name: &str) -> Parsed<f64> {
        text::number(self.get(name)).map_err(|cause| format!("{name} of <{}>: {cause}", self.name))
    }

    pub fn numbers<const N: usize>(&self, names: [&str; N]) -> Parsed<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, name) in numbers.iter_mut().zip(names) {
            *number = self.number(name)?;
        }
        Ok(numbers)
    }
}
