// The pace at which a camera's frames are classified.

import { sleep } from "./dom.js";

const FRAME_GAP_MS = 50;

// Until the camera stops, and only while the page can be seen.
export async function onEachFrame(webcam, callback) {
  const { stream } = webcam;
  while (stream && stream === webcam.stream) {
    if (!document.hidden) callback();
    await sleep(FRAME_GAP_MS);
  }
}
