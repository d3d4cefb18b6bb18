// A card's value or gradient: finding its numbers by index, and writing them as the picture does.

// The numbers lie in one row, in NumPy's order. Of a very large array, the page has only the first ones.
function numbersOf(part) {
  if (!part.unpacked) {
    const bytes = Uint8Array.from(atob(part.numbers.base64), (letter) => letter.charCodeAt(0));
    part.unpacked = new (part.numbers.bytesEach === 4 ? Float32Array : Float64Array)(bytes.buffer);
  }
  return part.unpacked;
}

const placeInRow = (index, shape) => index.reduce((place, i, axis) => place * shape[axis] + i, 0);
const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);
const numberAt = (card, part, index) => numbersOf(card.parts[part])[placeInRow(index, card.shape)];

// The opposite of placeInRow.
function indexOf(place, shape) {
  return shape.map((length, axis) => Math.floor(place / sizeOf(shape.slice(axis + 1))) % length);
}

// The index of the same element, once its array has been reshaped.
const reshaped = (index, from, to) => indexOf(placeInRow(index, from), to);

function figure(number, digits = 5) {
  if (number === undefined) return "…";
  const rounded = Number(number.toPrecision(Number.isInteger(number) ? Math.max(digits, 7) : digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e7);
  const written = isPlain ? String(rounded) : rounded.toExponential();
  return written.replace("e+", "e").replaceAll("-", "−").replace("Infinity", "∞");
}

const factor = (number, digits) => (number < 0 ? `(${figure(number, digits)})` : figure(number, digits));

// Such as "W[3, 7] = 0.12".
function statement(card, part, index) {
  const number = numberAt(card, part, index);
  const name = card.parts[part].symbol + (index.length ? `[${index.join(", ")}]` : "");
  if (number !== undefined) return `${name} = ${figure(number)}`;
  const kept = numbersOf(card.parts[part]).length.toLocaleString("en");
  return `${name} is not in this page, which holds the array's first ${kept} numbers. Draw fewer examples.`;
}
