//! The model that learns while the user labels.

use houghforest::scenes::{Scenes, Shape};

use super::client::{outline, rejected};
use super::*;
use crate::desk::FACE;

#[test]
fn three_boxes_propose_the_rest_and_no_proposal_is_saved_until_it_is_accepted() {
    let desk = Desk::new();
    let scenes = Scenes { size: [400, 300], shapes: vec![Shape::Ring], count: [14, 14], sizes: [38.0, 46.0] };
    let (picture, labels) = scenes.draw(0);
    desk.put("rings/a.png", &picture);
    desk.put("rings/b.png", &scenes.draw(1).0);
    desk.put("rings/c.png", &Scenes { count: [0, 0], ..scenes }.draw(2).0);
    let page = Page::open(&desk, "rings");
    for label in &labels[..3] {
        assert_eq!(page.wait_for_learner()["generation"], 0);
        page.draw(0, label.rect);
    }
    let status = page.wait_for_learner();
    assert_eq!((&status["learning"]["boxes"], status["least_sure"].as_array().unwrap().len()), (&json!(3), 3));

    let proposals = page.proposals(0);
    let is_on =
        |labels: &[houghforest::dataset::Label], one| labels.iter().any(|own| own.outline().iou(&outline(one)) > 0.5);
    let hits = proposals.iter().filter(|one| is_on(&labels[3..], one)).count();
    assert!(hits >= 9 && proposals.len() <= hits + 2, "{hits} of {}", proposals.len());
    assert_eq!(saved(&desk, "rings/labels.json").images[0].labels.len(), 3);

    // It is an object, so the next model would propose it again if nothing kept it away.
    page.edit(json!([{"op": "put", "image": 0, "shapes": [rejected(&proposals[0])]}]));
    assert_eq!(page.wait_for_learner()["generation"], 2);
    let proposals_now = page.proposals(0);
    assert!(proposals_now.iter().all(|one| outline(one).iou(&outline(&proposals[0])) < 0.5));

    // Two tabs accept the same proposals.
    for _ in 0..2 {
        page.edit(json!([{"op": "accept", "image": 0, "shapes": proposals_now}]));
    }
    assert_eq!(page.get("labels.json")["annotations"].as_array().unwrap().len(), 3 + proposals_now.len());
}

#[test]
fn a_model_to_start_from_proposes_at_once_and_is_updated_into_a_new_file() {
    let desk = Desk::new();
    std::fs::write(desk.path("it's.hf"), "an earlier model").unwrap();
    let page = Page::open(&desk, "in -m face -o it's.json");
    let proposals = page.proposals(0);
    assert!(proposals.len() == 1 && outline(&proposals[0]).iou(&FACE.into()) > 0.5);
    page.edit(json!([
        {"op": "rename_class", "class": 0, "name": "head"},
        {"op": "accept", "image": 0, "shapes": proposals},
        {"op": "finish", "image": 0, "finished": true},
    ]));
    page.request("train", Some(&Value::Null)).unwrap();
    let status = page.wait_for_learner();
    assert!(status["learning"]["saved_model"].is_object(), "{status}");
    assert_eq!(desk.read("it's.hf"), "an earlier model");

    let command = page.get("overview")["command"].as_str().unwrap().replacen("houghforest", "\"$0\"", 1);
    let mut shell = Command::new("sh");
    shell.args(["-c", &command, env!("CARGO_BIN_EXE_houghforest")]).current_dir(desk.path(""));
    let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    assert!(printed.contains("head"), "{command}: {printed}");
}

#[test]
fn labels_that_teach_nothing_give_a_reason() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    page.draw(0, Rect::new(5.0, 5.0, 2.0, 2.0));
    page.finish(0);
    let status = page.wait_for_learner();
    assert!(status["learning"]["error"].as_str().unwrap().contains("pixels or more"), "{status}");
}
