// Painting the square arrays that pixels.py sends. A canvas has one pixel for each cell, and CSS enlarges it.

let palette; // each colour's red, green, blue and opacity, as one number

export function usePalette(colours) {
  const channels = colours.flatMap((colour) =>
    `${colour}ff`.match(/\w\w/g).map((pair) => parseInt(pair, 16)),
  );
  palette = new Uint32Array(Uint8Array.from(channels).buffer);
}

function paint(canvas, buffer) {
  const side = Math.sqrt(buffer.byteLength / 4);
  if (canvas.width !== side) canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(buffer), side), 0, 0);
}

export function paintSigned(canvas, text) {
  const places = atob(text);
  const cells = new Uint32Array(places.length);
  for (let i = 0; i < cells.length; i++) cells[i] = palette[places.charCodeAt(i)];
  paint(canvas, cells.buffer);
}

export function paintColours(canvas, text) {
  const channels = atob(text);
  const cells = new Uint8Array((channels.length / 3) * 4).fill(255);
  for (let i = 0; i < channels.length; i++) cells[i + Math.floor(i / 3)] = channels.charCodeAt(i); // skipping opacity
  paint(canvas, cells.buffer);
}

export const erase = (canvas) => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
