// Draws a mesh or a point cloud on a canvas. The meshes are small, so this needs no WebGL, which
// remote desktops lack and of which a browser grants only a few contexts.

const LIGHT = [-0.35, 0.5, 0.79];

/** From the six columns of differences that small_meshes.py writes. */
function decoded(columns, steps) {
  const [x, y, z, ...corners] = columns.map((column) => {
    let sum = 0;
    return column.map((step) => (sum += step));
  });
  return { points: x.map((_, n) => [x[n] / steps, y[n] / steps, z[n] / steps]), corners };
}

/** `reach` is the distance from the origin that just fits at a zoom of 1. `colour` is #rrggbb. */
function paint(canvas, { points, corners: [i, j, k] }, colour, reach, { yaw, pitch, zoom }) {
  const size = canvas.width;
  const [[cosY, sinY], [cosP, sinP]] = [yaw, pitch].map((degrees) =>
    [Math.cos, Math.sin].map((f) => f((degrees * Math.PI) / 180)),
  );
  const scale = (0.5 * size * zoom) / reach;
  // In pixels: x to the right, y down, z towards the reader.
  const placed = points.map(([x, y, z]) => {
    const near = cosY * z - sinY * x;
    return [
      size / 2 + scale * (cosY * x + sinY * z),
      size / 2 - scale * (cosP * y - sinP * near),
      scale * (sinP * y + cosP * near),
    ];
  });
  const image = new ImageData(size, size);
  const screen = {
    size,
    pixels: new Uint32Array(image.data.buffer),
    depths: new Float32Array(size * size).fill(-Infinity),
  };
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const lit = (light) => {
    const tone = (level) => Math.min(255, (level + 50) * (0.3 + 0.75 * light));
    return (255 << 24) | (tone(blue) << 16) | (tone(green) << 8) | tone(red);
  };

  i.forEach((_, n) => fillTriangle(screen, [placed[i[n]], placed[j[n]], placed[k[n]]], lit));
  if (!i.length) {
    const radius = size / 130;
    for (const [x, y, z] of placed) {
      const shade = lit(clamp(0.5 + z / size, 0, 1));
      for (let row = Math.ceil(y - radius); row < y + radius; row++)
        fillRow(screen, row, x - radius, x + radius, z, 0, shade);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** Lit alike from both sides, since a soup of triangles has no outside. */
function fillTriangle(screen, corners, lit) {
  const [a, b, c] = corners.sort((p, q) => p[1] - q[1]);
  const [u, v] = [b, c].map((corner) => [corner[0] - a[0], corner[1] - a[1], corner[2] - a[2]]);
  const area = u[0] * v[1] - u[1] * v[0];
  if (!area) return;
  const [perX, perY] = [(u[2] * v[1] - u[1] * v[2]) / area, (u[0] * v[2] - u[2] * v[0]) / area];
  const shade = lit(
    Math.max(0, (-perX * LIGHT[0] + perY * LIGHT[1] + LIGHT[2]) / Math.hypot(perX, perY, 1)),
  );
  const edge = (p, q, y) => p[0] + ((q[0] - p[0]) * (y - p[1])) / (q[1] - p[1]);
  for (let y = Math.max(0, Math.ceil(a[1])); y < Math.min(screen.size, c[1]); y++) {
    const [long, short] = [edge(a, c, y), y < b[1] ? edge(a, b, y) : edge(b, c, y)];
    fillRow(
      screen,
      y,
      Math.min(long, short),
      Math.max(long, short),
      a[2] + perY * (y - a[1]) - perX * a[0],
      perX,
      shade,
    );
  }
}

/** The depth along the row is `depth + slope * x`. */
function fillRow({ size, pixels, depths }, y, from, to, depth, slope, shade) {
  if (y < 0 || y >= size) return;
  for (let x = Math.max(0, Math.ceil(from)); x < Math.min(size, to); x++) {
    const at = y * size + x;
    if (depth + slope * x > depths[at]) {
      depths[at] = depth + slope * x;
      pixels[at] = shade;
    }
  }
}
