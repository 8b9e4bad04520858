// Classifies on the server that sent this page.

async function loadClassifier() {
  return async (canvas, file) => {
    // A file goes as it is: the server reads kinds that the browser can't.
    const body = file ?? (await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92)));
    const response = await fetch(`predict${location.search}`, { method: "POST", body }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (!answer) throw new Error("The server does not answer. Check that it is still running.");
    if (answer.error) throw new Error(answer.error);
    return {
      best: INFO.classes.indexOf(answer.label),
      probabilities: INFO.classes.map((name) => answer.probabilities[name]),
      unfamiliar: answer.unfamiliar,
    };
  };
}
