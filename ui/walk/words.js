// What each kind of step is called, and what it does.

const ACTIVATIONS = {
  relu: "ReLU",
  leaky_relu: "Leaky ReLU",
  elu: "ELU",
  gelu: "GELU",
  silu: "SiLU",
  hard_silu: "Hard swish",
  tanh: "Tanh",
  sigmoid: "Sigmoid",
};

// The name, a short name, what one of its channels is, and what it does.
const KINDS = {
  Rescaling: ["Input", "Pixels", "Channel", "To a network, a picture is a grid of numbers, scaled from 0 to 1."],
  Conv2D: [
    "Convolution",
    "Conv",
    "Filter",
    "A small grid of learnt weights, the kernel, slides over the input. At each place it multiplies and adds up.",
  ],
  BatchNormalization: [
    "Batch norm",
    "Norm",
    "Map",
    "It shifts and scales each map by learnt amounts, which keeps the values in a steady range.",
  ],
  Activation: ["", "", "Map", "Each value goes through this curve. If it were a straight line, more layers would add nothing."],
  MaxPooling2D: ["Max pooling", "Pool", "Map", "It keeps the largest value of each window, so the map shrinks."],
  AveragePooling2D: ["Average pooling", "Pool", "Map", "It keeps the mean of each window, so the map shrinks."],
  Add: ["Add", "Add", "Map", "A skip connection: an earlier map is added, so the layers between learn only a change."],
  Pretrained: [
    "",
    "",
    "Map",
    "Several layers that learnt from millions of photos. Later stages respond to larger patterns.",
  ],
  Flatten: ["Flatten", "List", "Value", "It lays all the maps out as one list of numbers, and changes none."],
  GlobalAveragePooling2D: [
    "Global average pooling",
    "Mean",
    "Feature",
    "Each map becomes one number, its mean: how much of the pattern there is, wherever it is.",
  ],
  GlobalMaxPooling2D: [
    "Global max pooling",
    "Max",
    "Feature",
    "Each map becomes one number, its largest: how strong the best match is, wherever it is.",
  ],
  Concatenate: ["Concatenate", "Join", "Feature", "It puts the lists of features end to end."],
  Dense: [
    "Dense layer",
    "Dense",
    "Unit",
    "Each input is multiplied by a learnt weight, and pushes the sum up or down.",
  ],
  Softmax: ["Softmax", "Softmax", "Class", "It turns the classes' logits into probabilities that add up to 100%."],
};

export function wordsFor(step) {
  const [name, short, unit, explanation] = KINDS[step.kind];
  if (step.kind === "Pretrained")
    return { name: `Stage ${step.depth}`, short: `Stage ${step.depth}`, unit, explanation };
  if (step.kind !== "Activation") return { name, short, unit, explanation };
  const activation = ACTIVATIONS[step.activation];
  return {
    name: activation,
    short: activation.split(" ").at(-1),
    unit: isList(step) ? "Unit" : unit,
    explanation:
      step.activation === "relu" ? "It keeps what is above zero, and turns the rest into zero." : explanation,
  };
}

export const isList = (step) => step.shape.length === 1;
export const channelsOf = (step) => step.shape.at(-1);
export const count = (number) => number.toLocaleString("en");

export function channelName(step, channel) {
  if (step.kind === "Rescaling") return channelsOf(step) === 1 ? "Brightness" : ["Red", "Green", "Blue"][channel];
  return `${wordsFor(step).unit} ${count(channel + 1)} of ${count(channelsOf(step))}`;
}
