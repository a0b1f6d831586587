//! Names a box anew from fine detail, where its classes look alike.

use crate::model::detail::Detail;
use crate::{Frame, Rect};

/// A box that is less likely to be any of those classes is not worth a closer look.
const WORTH_A_LOOK: f32 = 0.01;
/// The naming head still has a say, as this power of its probability with this much added. It has proved to confuse
/// these classes, so it may lean towards one and never rule one out.
const NAME_POWER: f32 = 0.5;
const NAME_DOUBT: f32 = 0.05;

/// Shares out among the look-alikes all the probability that the other classes leave.
///
/// `objectness` is the probability that `rect` holds an object, and `shares` that of each class if it does.
pub(super) fn rename(detail: &Detail, frame: &Frame, rect: Rect, objectness: f32, shares: &mut [f32]) {
    let classes = || detail.classes.iter().map(|&class| usize::from(class));
    let others = shares.iter().sum::<f32>() - classes().map(|class| shares[class]).sum::<f32>();
    let together = (1.0 - others).clamp(0.0, 1.0);
    if objectness * together < WORTH_A_LOOK {
        return;
    }
    let logits = detail.logits(frame, rect);
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let odds =
        classes().zip(logits).map(|(class, logit)| (shares[class] + NAME_DOUBT).powf(NAME_POWER) * (logit - top).exp());
    let odds = Vec::from_iter(odds);
    let total: f32 = odds.iter().sum();
    for (class, odds) in classes().zip(odds) {
        shares[class] = together * odds / total;
    }
}
