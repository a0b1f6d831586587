// The labelling page. `state.js` holds what it knows, `sync.js` talks to the server, and `commands.js` lists what the
// user can do. The rest each draw one part of the screen, or handle one kind of input.

import { startClasses } from "./classes.js";
import { startFilmstrip } from "./filmstrip.js";
import { startHeader } from "./header.js";
import { startHints } from "./hints.js";
import { startKeyboard } from "./keyboard.js";
import { startLearning } from "./learning.js";
import { showFirst } from "./navigation.js";
import { startPointer } from "./pointer.js";
import { startProgress } from "./progress.js";
import { startStage } from "./stage.js";
import { startSync } from "./sync.js";

startHeader();
startStage();
startHints();
startClasses();
startLearning();
startProgress();
startFilmstrip();
startPointer();
startKeyboard();
showFirst();
startSync();
