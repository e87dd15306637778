// The map: backdrop, overlays, and the cables that can be chosen. `reports/atlas.py` packs its data.
async function unpack(element) {
  const text = atob(element.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function loadRaster(raster) {
  const image = Object.assign(new Image(), { src: raster.src });
  await image.decode();
  return { ...raster, image: await createImageBitmap(image) };
}

// Tiles are sharp only at whole zooms, so the globe is sized for one of those to fit the view.
function newMap({ west, east, south, north }) {
  const { clientWidth, clientHeight } = $("#map"), whole = east - west === 360;
  const [top, bottom] = [toY(north), toY(south)];
  const fitting = whole ? clientWidth : 0.94 * Math.min(clientWidth / (toX(east) - toX(west)), clientHeight / (bottom - top));
  const zoom = Math.max(0, Math.floor(Math.log2(fitting / TILE))), globe = fitting / 2 ** zoom;
  const crs = L.extend({}, L.CRS.EPSG3857, { scale: (z) => globe * 2 ** z, zoom: (scale) => Math.log2(scale / globe) });
  const map = L.map("map", {
    crs, zoom, center: whole ? [24, 0] : [toLat((top + bottom) / 2), (west + east) / 2],
    minZoom: Math.max(0, zoom - 1), maxZoom: Math.max(16, zoom), worldCopyJump: whole,
    attributionControl: false, fadeAnimation: false, scrollWheelZoom: false,
  });
  // The wheel scrolls the page until the reader has turned to the map.
  map.on("click dragstart", () => map.scrollWheelZoom.enable()).on("mouseout", () => map.scrollWheelZoom.disable());
  L.control.scale({ imperial: false }).addTo(map);
  const position = L.DomUtil.create("div", "position");
  Object.assign(L.control({ position: "bottomright" }), { onAdd: () => position }).addTo(map);
  const degrees = (value, sides) => `${Math.abs(value).toFixed(3)}°${sides[+(value < 0)]}`;
  map.on("mousemove", ({ latlng }) => {
    position.textContent = `${degrees(latlng.lat, "NS")} ${degrees(latlng.wrap().lng, "EW")}`;
  });
  // New tiles would come too late for the printer, so the map is scaled to the sheet as it stands.
  const noteWidth = () => $("#map").style.setProperty("--screen-width", map.getSize().x + 2);
  map.on("resize", noteWidth);
  noteWidth();
  return map;
}

async function addBackdrop(map, data) {
  const seabed = await loadRaster(data.seabed), coasts = unpackLines(data.coasts);
  const rings = data.coasts.counts.map((_, ring) => piece(coasts, ring, ring + 1));
  const [land, coast] = ["land", "coast"].map(colour);
  tileLayer(map, (pen, tile) => drawRaster(pen, seabed, tile), { zIndex: 1 }).addTo(map);
  tileLayer(map, (pen, tile) => {
    const path = trace(coasts, rings, tile);
    Object.assign(pen, { fillStyle: land }).fill(path);
    stroke(pen, path, coast, 0.6);
  }, { zIndex: 3 }).addTo(map);
}

// These are SVG: Chromium prints a cleared canvas as white, which would hide the tiles under it.
function markLayer({ parts, dimensions, colour: color, text, size, style }, turnDeg) {
  const places = parts.map((part) => part.map(([lat, lon]) => [lat, lon + turnDeg]));
  const line = { color, weight: size, dashArray: style === "dashed" ? "3 5" : null, interactive: !!text };
  const point = style === "ring"
    ? { color, weight: 1, fillColor: "#fff", fillOpacity: 0.35 }
    : { color: "#fff", weight: 1, fillColor: color, fillOpacity: 1 };
  const layer = dimensions === 0
    ? L.circleMarker(places[0][0], { radius: size, ...point })
    : (dimensions === 1 ? L.polyline : L.polygon)(places, line);
  const permanent = style === "named";
  return text ? layer.bindTooltip(() => plain(text), { permanent, sticky: !permanent, className: permanent ? "bare" : "", direction: "top", offset: [0, permanent ? 2 : -4] }) : layer;
}

async function addOverlay(map, { marks, raster }, box, turnsDeg) {
  const group = L.layerGroup(marks.flatMap((mark) => turnsDeg.map((turn) => markLayer(mark, turn))));
  if (raster) {
    const loaded = await loadRaster(raster);
    group.addLayer(tileLayer(map, (pen, tile) => drawRaster(pen, loaded, tile), { zIndex: 2 }));
  }
  box.onchange = () => {
    box.checked ? group.addTo(map) : group.remove();
    $(`[data-overlay="${box.value}"]`)?.toggleAttribute("hidden", !box.checked);
  };
  box.onchange();
}

// Runs of segments of one class, short enough for a tile to skip most of them.
function runsOf(lines, branches, { classes, colours }) {
  const runs = colours.map(() => []);
  for (const branch of branches) {
    for (let from = branch.from, to = from + 1; to <= branch.to; to++) {
      if (to < branch.to && classes[to] === classes[from] && to - from < 200) continue;
      runs[classes[from]].push({ ...piece(lines, from, to), branch });
      from = to;
    }
  }
  return runs;
}

function nearestSegment({ x, y, starts }, runs, latlng, reach) {
  const at = L.point(toX(latlng.wrap().lng), toY(latlng.lat));
  const box = { left: at.x - reach, right: at.x + reach, top: at.y - reach, bottom: at.y + reach };
  const turns = turnsAt(at.x);
  let found = null;
  for (const own of runs) for (const run of own) for (const turn of turns) {
    if (!touches(run, box, turn)) continue;
    for (let segment = run.from; segment < run.to; segment++) {
      for (let v = starts[segment] + 1; v < starts[segment + 1]; v++) {
        const away = L.LineUtil.pointToSegmentDistance(at, L.point(x[v - 1] + turn, y[v - 1]), L.point(x[v] + turn, y[v]));
        if (away <= reach) [reach, found] = [away, { segment, branch: run.branch }];
      }
    }
  }
  return found;
}

function addCables(map, data) {
  const lines = unpackLines(data.lines), ink = colour("ink");
  const { compare } = new Intl.Collator("en", { numeric: true });
  data.list.sort((a, b) => compare(a.name, b.name));
  const branches = data.list.flatMap((cable) => cable.branches.map((branch) => Object.assign(branch, { cable })));
  const [cableChoice, branchChoice] = [$("#cable"), $("#branch")];
  let runs, colours, chosen, outline = [];

  const layer = tileLayer(map, (pen, tile) => {
    const width = Math.min(4, (branches.length > 100 ? 0.6 : 1.6) + 0.35 * tile.z), own = trace(lines, outline, tile);
    const draw = (pick, lineWidth) => runs.forEach((pieces, n) => stroke(pen, trace(lines, pieces.filter(pick), tile), colours[n], lineWidth));
    draw((run) => run.branch !== chosen, width);
    stroke(pen, own, ink, width + 4.5);
    stroke(pen, own, "#fff", width + 3);
    draw((run) => run.branch === chosen, width + 1);
  }, { zIndex: 4 });

  // On the copy of the globe that is in view.
  const turnTo = (x) => Math.round(toX(map.getCenter().lng) - x);
  const place = (x, y, turn) => [toLat(y), (x + turn - 0.5) * 360];
  const dot = L.circleMarker([0, 0], { radius: 7, color: ink, weight: 2.5, fill: false, interactive: false });
  const strip = newStrip(data, (segment) => {
    if (segment === null) return dot.remove();
    const { left, right, top, bottom } = piece(lines, segment, segment + 1);
    dot.setLatLng(place((left + right) / 2, (top + bottom) / 2, turnTo(left))).addTo(map);
  });

  const origin = L.tooltip({ permanent: true, direction: "bottom", className: "origin bare" }).setContent("KP 0");
  const placeOrigin = () => {
    const first = lines.starts[chosen.from];
    origin.setLatLng(place(lines.x[first], lines.y[first], turnTo(lines.x[first]))).addTo(map);
  };
  map.on("moveend", placeOrigin);

  function choose(branch, { fit = false, fromKm = 0, toKm = branch.km } = {}) {
    const { cable, from, to, km } = (chosen = branch);
    cableChoice.value = data.list.indexOf(cable);
    branchChoice.replaceChildren(...cable.branches.map((b, n) => new Option(`${b.number} (${figure(b.km, 4)} km)`, n, false, b === branch)));
    branchChoice.parentNode.hidden = cable.branches.length < 2;
    outline = [piece(lines, from, to)];
    strip.show(branch, fromKm, toKm);
    if (fit) {
      const first = Math.min(to - 1, from + Math.round((fromKm / km) * (to - from)));
      const box = piece(lines, first, Math.max(first + 1, from + Math.round((toKm / km) * (to - from))));
      const turn = turnTo((box.left + box.right) / 2);
      map.fitBounds([place(box.left, box.top, turn), place(box.right, box.bottom, turn)], { padding: [60, 60], maxZoom: 14, animate: false });
    }
    placeOrigin();
    layer.redraw();
  }
  const find = (id, number) => branches.find((b) => b.cable.id === id && b.number === number);

  function colourBy(index) {
    [runs, colours] = [runsOf(lines, branches, data.layers[index]), data.layers[index].colours];
    for (const legend of $$("[data-layer]")) legend.hidden = +legend.dataset.layer !== index;
    layer.redraw();
  }

  const tip = L.tooltip({ permanent: true, direction: "bottom", offset: [0, 8] });
  const under = (latlng) => nearestSegment(lines, runs, latlng, 8 / map.options.crs.scale(map.getZoom()));
  map.on("mousemove", ({ latlng }) => {
    const found = under(latlng);
    map.getContainer().classList.toggle("pointing", !!found);
    if (!found) return tip.remove();
    tip.setLatLng(latlng).setContent(plain(`${found.branch.cable.name}\n${strip.brief(found.branch, found.segment)}`)).addTo(map);
  });
  map.on("mouseout", () => tip.remove());
  map.on("click", ({ latlng }) => {
    const found = under(latlng);
    if (found) choose(found.branch);
  });

  for (const [n, cable] of data.list.entries()) cableChoice.add(new Option(cable.name, n));
  cableChoice.onchange = () => choose(data.list[cableChoice.value].branches[0], { fit: true });
  branchChoice.onchange = () => choose(chosen.cable.branches[branchChoice.value], { fit: true });
  for (const tab of $$("[name=layer]")) tab.onchange = () => colourBy(+tab.value);
  for (const link of $$("a[data-cable]")) {
    const { cable, branch = 1, from, to } = link.dataset, found = () => find(cable, +branch) ?? branches.find((b) => b.cable.id === cable);
    link.onclick = () => found() && choose(found(), { fit: true, ...(to && { fromKm: +from, toKm: +to }) });
  }
  colourBy(+$("[name=layer]:checked").value);
  choose(find(...data.first));
  layer.addTo(map);
}

unpack($("#atlas")).then(async (data) => {
  const map = (window.map = newMap(data.view)), wide = data.view.east - data.view.west > 180;
  await addBackdrop(map, data);
  if (data.cables) addCables(map, data.cables);
  for (const [n, box] of $$("[name=overlay]").entries()) await addOverlay(map, data.overlays[n], box, wide ? [-360, 0, 360] : [0]);
  requestAnimationFrame(() => setTimeout(() => (document.body.dataset.ready = "")));
});
