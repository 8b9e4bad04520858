// The page's controls. `loadClassifier` comes from in-browser.js or on-server.js, and gives a
// function from a canvas, and the file that it shows, to {best, probabilities, unfamiliar}.

const MOST_BARS = 6;
const STEADY_MILLISECONDS = 500; // A live answer is spoken once it has lasted this long.

const element = (id) => document.getElementById(id);
const create = (name, fields) => Object.assign(document.createElement(name), fields);

function say(text, isProblem = false) {
  Object.assign(element("status"), { textContent: text, className: isProblem ? "problem" : "" });
}

function bar(number, probability, isChosen) {
  const row = create("label", { className: isChosen ? "chosen" : "" });
  row.append(
    create("span", { textContent: `${INFO.looks[number].emoji} ${INFO.classes[number]}`.trim() }),
    create("span", { className: "share", textContent: probability === undefined ? "" : `${(100 * probability).toFixed(1)}%` }),
    create("progress", { value: probability ?? 0 }),
  );
  return row;
}

// Without an answer, it shows the classes and waits.
function show(answer) {
  const { best, probabilities = [], unfamiliar } = answer ?? {};
  const name = answer ? INFO.classes[best] : "";
  const state = !answer ? "empty" : unfamiliar ? "unsure" : "sure";
  const result = element("result");
  if (result.dataset.state !== state || element("label").textContent !== name) {
    const look = state === "sure" ? INFO.looks[best] : {};
    result.dataset.state = state;
    // A long name may wrap at an underscore.
    element("label").replaceChildren(...name.split(/(?=_)/).flatMap((part) => (part ? [part, create("wbr")] : [])));
    element("badge").replaceChildren(look.picture ? create("img", { src: look.picture, alt: "" }) : look.emoji ?? "");
    speak(unfamiliar ? "Not sure" : name.replaceAll("_", " "));
  }
  // The likeliest classes keep their order, so that the bars move and the names don't.
  const likeliest = [...INFO.classes.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  const shown = likeliest.slice(0, MOST_BARS).sort((a, b) => a - b);
  element("bars").replaceChildren(...shown.map((number) => bar(number, probabilities[number], number === best)));
}

let speechTimer;
let lastSpoken = "";

function speak(text) {
  if (text === lastSpoken) return;
  lastSpoken = text;
  clearTimeout(speechTimer);
  if (!text || element("speak").ariaPressed !== "true") return;
  speechTimer = setTimeout(() => {
    speechSynthesis.cancel();
    speechSynthesis.speak(new SpeechSynthesisUtterance(text));
  }, STEADY_MILLISECONDS);
}

function offerSpeech() {
  if (!window.speechSynthesis) return;
  const button = Object.assign(element("speak"), { hidden: false, ariaPressed: String(INFO.speak) });
  button.onclick = () => (button.ariaPressed = String(button.ariaPressed !== "true"));
}

// On white, as the app shows transparency, and no larger than the model can use.
function copyTo(canvas, source, width, height) {
  const scale = Math.min(1, Math.max(640, 2 * INFO.size) / Math.min(width, height));
  Object.assign(canvas, { width: width * scale, height: height * scale });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function offer(classify) {
  const video = element("video");
  let turn = 0; // Goes up with each new source, so that a late answer to an old one is dropped.
  let facing = "environment";

  async function answer(canvas, file) {
    const asked = turn;
    try {
      const result = await classify(canvas, file);
      if (asked !== turn) return false;
      show(result);
      if (element("status").textContent !== "Ready.") say("Ready.");
      return true;
    } catch (error) {
      if (asked !== turn) return false;
      show();
      say(error.message, true);
      return false;
    }
  }

  function enter(mode) {
    turn++;
    video.srcObject?.getTracks().forEach((track) => track.stop());
    video.srcObject = null;
    element("stage").dataset.mode = mode;
    element("picture").hidden = true;
    for (const button of document.querySelectorAll("nav button")) {
      button.ariaPressed = String(button.dataset.mode === mode);
    }
    show();
    say("Ready.");
    return turn;
  }

  async function openPhoto(file) {
    if (!file) return;
    const asked = enter("photo");
    say("Looking…");
    const photo = await createImageBitmap(file).catch(() => null);
    if (asked !== turn) return;
    element("picture").hidden = !photo;
    await answer(photo && copyTo(element("picture"), photo, photo.width, photo.height), file);
  }

  async function openCamera() {
    const asked = enter("camera");
    const stream = await navigator.mediaDevices?.getUserMedia({ video: { facingMode: facing } }).catch(() => null);
    if (asked !== turn) return stream?.getTracks().forEach((track) => track.stop());
    if (!stream) {
      enter("photo");
      const cause = isSecureContext ? "There is no camera, or it was refused." : "The live camera needs HTTPS.";
      return say(`${cause} Choose a photo, or take one.`, true);
    }
    const [track] = stream.getVideoTracks();
    track.onended = () => {
      enter("photo");
      say("The camera was disconnected.", true);
    };
    video.classList.toggle("mirrored", track.getSettings().facingMode !== "environment");
    video.srcObject = stream;
    await video.play().catch(() => null); // Leaving the camera interrupts it.
    const frame = create("canvas");
    while (asked === turn && (await answer(copyTo(frame, video, video.videoWidth, video.videoHeight)))) {
      await new Promise(requestAnimationFrame);
    }
  }

  // Strokes come faster than answers, so only the latest drawing waits its turn.
  let isBusy = false;
  let hasChanged = false;
  async function readPad() {
    hasChanged = true;
    if (isBusy) return;
    isBusy = true;
    while (hasChanged && !pad.isBlank && element("stage").dataset.mode === "draw") {
      hasChanged = false;
      await answer(pad.canvas);
      await new Promise(requestAnimationFrame);
    }
    isBusy = false;
  }

  const pad = new Pad({ paper: INFO.paper, onChange: readPad });
  element("pad").replaceWith(Object.assign(pad.canvas, { id: "pad" }));
  function openPad() {
    enter("draw");
    pad.clear();
  }

  const openers = { photo: () => enter("photo"), camera: openCamera, draw: openPad };
  for (const button of document.querySelectorAll("nav button")) button.onclick = openers[button.dataset.mode];
  element("clear").onclick = openPad;
  element("another").onclick = () => element("photo").click();
  element("flip").onclick = () => {
    facing = facing === "user" ? "environment" : "user";
    openCamera();
  };
  element("photo").onchange = ({ target }) => {
    openPhoto(target.files[0]);
    target.value = ""; // So that the same file can be chosen again.
  };
  document.onpaste = (event) => openPhoto(event.clipboardData.files[0]);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    openPhoto(event.dataTransfer.files[0]);
  };
  element("controls").disabled = false;
  enter("photo");
}

show();
offerSpeech();
loadClassifier().then(offer, (error) => say(error.message, true));
