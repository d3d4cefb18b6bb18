// Painting the square arrays that pixels.py sends. A canvas has one pixel for each cell, and CSS enlarges it.

let palette = [];

export function usePalette(colours) {
  palette = colours.map((colour) => colour.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
}

function paint(canvas, count, channelOf) {
  const side = Math.sqrt(count);
  const image = new ImageData(side, side);
  for (let cell = 0; cell < count; cell++) {
    for (let channel = 0; channel < 3; channel++) image.data[4 * cell + channel] = channelOf(cell, channel);
    image.data[4 * cell + 3] = 255;
  }
  if (canvas.width !== side) canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function paintSigned(canvas, text) {
  const bytes = atob(text);
  return paint(canvas, bytes.length, (cell, channel) => palette[bytes.charCodeAt(cell)][channel]);
}

export function paintColours(canvas, text) {
  const bytes = atob(text);
  return paint(canvas, bytes.length / 3, (cell, channel) => bytes.charCodeAt(3 * cell + channel));
}

export const erase = (canvas) => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
