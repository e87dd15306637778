// Draws rasters and long lines into Leaflet's tiles, which repeat round the globe.
// Positions are on Mercator's square: x and y run from 0 to 1, and x runs on past 180°.
const toX = (lon) => lon / 360 + 0.5;
const toY = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);
const toLat = (y) => (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI;
const TILE = 256, MARGIN = 8;
// The copies of the globe on which something could reach x.
const turnsAt = (x) => [-1, 0, 1].map((turn) => turn + Math.floor(x));

// Line n has the vertices from starts[n] up to starts[n + 1].
function unpackLines({ unit, lon, lat, counts }) {
  const x = new Float64Array(lon.length), y = new Float64Array(lon.length), starts = [0];
  for (let at = 0, east = 0, north = 0; at < lon.length; at++) {
    x[at] = toX((east += lon[at]) * unit);
    y[at] = toY(Math.max(-89, Math.min(89, (north += lat[at]) * unit)));
  }
  for (const count of counts) starts.push(starts.at(-1) + count);
  return { x, y, starts };
}

// Lines `from` up to `to`, taken as one, with their bounding box.
function piece({ x, y, starts }, from, to) {
  let left = Infinity, right = -Infinity, top = Infinity, bottom = -Infinity;
  for (let at = starts[from]; at < starts[to]; at++) {
    left = Math.min(left, x[at]); right = Math.max(right, x[at]);
    top = Math.min(top, y[at]); bottom = Math.max(bottom, y[at]);
  }
  return { from, to, left, right, top, bottom };
}

const touches = (a, b, turn) =>
  a.left + turn <= b.right && a.right + turn >= b.left && a.top <= b.bottom && a.bottom >= b.top;

// Leaves out vertices within a pixel of the last, and those that run along outside the tile.
function trace({ x, y, starts }, pieces, tile) {
  const path = new Path2D(), far = TILE + MARGIN;
  for (const part of pieces) for (const turn of tile.turns) {
    if (!touches(part, tile.box, turn)) continue;
    const px = (at) => (x[at] + turn) * tile.scale - tile.x, py = (at) => y[at] * tile.scale - tile.y;
    const side = (a, b) => (a < -MARGIN) | ((a > far) << 1) | ((b < -MARGIN) << 2) | ((b > far) << 3);
    const last = starts[part.to] - 1;
    let a = px(starts[part.from]), b = py(starts[part.from]);
    path.moveTo(a, b);
    for (let at = starts[part.from] + 1; at < last; at++) {
      const c = px(at), d = py(at);
      if (Math.abs(c - a) + Math.abs(d - b) < 1) continue;
      if (side(a, b) & side(c, d) & side(px(at + 1), py(at + 1))) continue;
      path.lineTo((a = c), (b = d));
    }
    path.lineTo(px(last), py(last));
  }
  return path;
}

// A raster's rows are even in latitude, so it is stretched to Mercator a strip at a time.
function drawRaster(pen, { image, west, east, south, north }, tile) {
  const row = (y) => ((north - toLat((tile.y + y) / tile.scale)) / (north - south)) * image.height;
  const across = (toX(east) - toX(west)) * tile.scale, perPixel = image.width / across;
  for (const turn of tile.turns) {
    const left = (toX(west) + turn) * tile.scale - tile.x;
    if (left > TILE || left + across < 0) continue;
    for (let y = 0; y < TILE; y += 16) {
      pen.drawImage(image, -left * perPixel, row(y), TILE * perPixel, row(y + 16) - row(y), 0, y, TILE, 16);
    }
  }
}

function tileLayer(map, draw, options) {
  const layer = L.gridLayer({ noWrap: true, updateWhenZooming: false, ...options });
  layer.createTile = ({ x, y, z }) => {
    const canvas = document.createElement("canvas"), density = Math.ceil(devicePixelRatio);
    canvas.width = canvas.height = TILE * density;
    const pen = canvas.getContext("2d"), scale = map.options.crs.scale(z);
    const [left, top] = [x, y].map((index) => (index * TILE - MARGIN) / scale), span = (TILE + 2 * MARGIN) / scale;
    pen.scale(density, density);
    pen.lineCap = pen.lineJoin = "round";
    draw(pen, { x: x * TILE, y: y * TILE, z, scale, turns: turnsAt(left), box: { left, top, right: left + span, bottom: top + span } });
    return canvas;
  };
  return layer;
}

function stroke(pen, path, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
}
