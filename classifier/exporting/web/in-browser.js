// Classifies with TensorFlow.js. The library and the model are inside this page, or beside it.

// A matrix that resamples one axis as the app does. A browser's own scaling differs.
function resampling(length, from, span, size, before = 0) {
  const matrix = tf.buffer([INFO.size, length]);
  const reach = Math.max(span / size, 1);
  for (let out = 0; out < size; out++) {
    const centre = from + ((out + 0.5) * span) / size;
    for (let at = Math.max(0, Math.floor(centre - reach)); at < Math.min(length, centre + reach); at++) {
      matrix.set(Math.max(0, 1 - Math.abs(at + 0.5 - centre) / reach), before + out, at);
    }
  }
  const weights = matrix.toTensor();
  return weights.div(weights.sum(1, true).maximum(1e-4));
}

function toInput(canvas) {
  const sides = [canvas.height, canvas.width];
  const [down, across] = sides.map((side) => {
    if (INFO.resize === "squash") return resampling(side, 0, side, INFO.size);
    const [short, long] = [Math.min(...sides), Math.max(...sides)];
    if (INFO.resize === "crop") return resampling(side, (side - short) / 2, short, INFO.size);
    const size = Math.max(1, Math.round((side * INFO.size) / long));
    return resampling(side, 0, side, size, Math.floor((INFO.size - size) / 2));
  });
  const whole = (values) => values.add(0.5).floor();
  let pixels = tf.browser.fromPixels(canvas).toFloat();
  if (INFO.channels === 1) pixels = whole(pixels.mul([0.299, 0.587, 0.114]).sum(2, true));
  const planes = tf.unstack(pixels, 2).map((plane) => whole(down.matMul(whole(plane.matMul(across, false, true)))));
  return tf.stack(planes, 2).expandDims(0);
}

// A browser keeps only the top 8 bits of a 16-bit PNG, so a grey one is unpacked here.
async function withTrainingScale(file) {
  if (!INFO.scale) return file;
  const png = new DataView(await file.arrayBuffer());
  if (png.getUint32(0) !== 0x89504e47 || png.getUint16(24) !== 0x1000) return file;
  if (png.getUint8(28)) throw new Error("An interlaced 16-bit PNG");
  const [width, height, chunks] = [png.getUint32(16), png.getUint32(20), []];
  for (let at = 8; at < png.byteLength; at += png.getUint32(at) + 12) {
    const isPixels = png.getUint32(at + 4) === 0x49444154;
    if (isPixels) chunks.push(file.slice(at + 8, at + 8 + png.getUint32(at)));
  }
  const inflated = new Blob(chunks).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const [stride, picture, { black, white }] = [2 * width + 1, new ImageData(width, height), INFO.scale];
  picture.data.fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < 2 * width; x++) {
      // Each byte is stored as its difference from a guess, by the filter that starts its row.
      const at = y * stride + 1 + x;
      const left = x > 1 ? bytes[at - 2] : 0, up = y ? bytes[at - stride] : 0;
      const corner = x > 1 && y ? bytes[at - stride - 2] : 0;
      const gap = (byte) => Math.abs(left + up - corner - byte);
      const paeth = [left, up, corner].reduce((best, byte) => (gap(byte) < gap(best) ? byte : best));
      bytes[at] += [0, left, up, (left + up) >> 1, paeth][bytes[y * stride]];
      if (x % 2 === 0) continue;
      const pixel = 4 * (y * width + (x >> 1));
      picture.data.fill(((256 * bytes[at - 1] + bytes[at] - black) * 255) / (white - black), pixel, pixel + 3);
    }
  }
  return picture;
}

async function unpack(id) {
  const packed = await fetch(`data:;base64,${element(id).textContent}`);
  element(id).remove();
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip")));
}

async function loadFromThisPage() {
  if (!window.DecompressionStream) throw new Error("This browser is too old for this page. Update it.");
  try {
    document.head.append(create("script", { textContent: await (await unpack("library")).text() }));
    const { weightsManifest, ...description } = await (await unpack("model")).json();
    // The first bytes of all weights come first, then the second bytes, and so on.
    const planes = new Uint8Array(await (await unpack("weights")).arrayBuffer());
    const count = planes.length / 4;
    const weights = planes.map((_, at) => planes[(at % 4) * count + (at >> 2)]);
    const artifacts = { ...description, weightSpecs: weightsManifest[0].weights, weightData: weights.buffer };
    return await tf.loadGraphModel(tf.io.fromMemory(artifacts));
  } catch (cause) {
    throw new Error("This file is damaged. Ask for it again.", { cause });
  }
}

async function loadFromItsFolder() {
  const loadScript = (fields) =>
    new Promise((onload, onerror) => document.head.append(create("script", { ...fields, onload, onerror })));
  await loadScript({ src: "tf.min.js" })
    .catch(() => loadScript({ ...INFO.library, crossOrigin: "anonymous" }))
    .catch(() => {
      throw new Error("TensorFlow.js did not load. Connect to the internet, or see README.txt to work offline.");
    });
  try {
    // A whole address, or the weights would be looked for at the site's root.
    if (location.protocol !== "file:") return await tf.loadGraphModel(new URL("model.json", location).href);
    say("Pick the folder that holds this page, so that it may read the model. Nothing is uploaded.");
    const picker = Object.assign(element("folder"), { hidden: false });
    await new Promise((resolve) => (picker.onchange = resolve));
    picker.hidden = true;
    const named = (name) => [...picker.files].find((file) => file.name === name);
    return await tf.loadGraphModel(tf.io.browserFiles([named("model.json"), named("weights.bin")]));
  } catch (cause) {
    throw new Error("The model did not load. Keep model.json and weights.bin beside this page, and reload it.", { cause });
  }
}

async function loadClassifier() {
  const model = await (INFO.format === "html" ? loadFromThisPage() : loadFromItsFolder());
  // Some phones' graphics chips have only 16 bits, which would change the answers.
  if (tf.getBackend() === "webgl" && !tf.env().getBool("WEBGL_RENDER_FLOAT32_CAPABLE")) await tf.setBackend("cpu");
  return async (canvas) => {
    if (!canvas) throw new Error("This browser can't read that file. Try a JPEG or a PNG.");
    const outputs = tf.tidy(() => model.execute(toInput(canvas), model.metadata.outputs));
    const [[probabilities], [unfamiliarity]] = await Promise.all(outputs.map((output) => output.array()));
    tf.dispose(outputs);
    const likeliest = probabilities.indexOf(Math.max(...probabilities));
    const best = INFO.threshold === null ? likeliest : Number(probabilities[1] > INFO.threshold);
    return { best, probabilities, unfamiliar: unfamiliarity > 1 };
  };
}
