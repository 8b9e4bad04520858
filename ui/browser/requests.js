// Talking to the app's routes.

const ARRAY_TYPES = { int8: Int8Array, float32: Float32Array };

// Arrays travel as base64, and arrive as `{shape, data}`.
function withArrays(_key, value) {
  if (!value?.base64) return value;
  const text = atob(value.base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return { shape: value.shape, data: new ARRAY_TYPES[value.type](bytes.buffer) };
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The app is not answering. Check that it is still running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function get(address, options) {
  return JSON.parse(await (await request(address, options)).text(), withArrays);
}

export const post = (address, body) => get(address, { method: "POST", body, headers: { "X-Workbench": "1" } });

export function bytesOf(dataAddress) {
  return Uint8Array.from(atob(dataAddress.split(",")[1]), (character) => character.charCodeAt(0));
}

// Returns a function that starts `work`. Calls while it runs make it run just once more, so a
// slow model skips pictures and never falls behind.
export function oneAtATime(work, onError) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(onError);
    }
    running = false;
  };
}
