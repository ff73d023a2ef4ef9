const MOST_DETAILED = 40; // residues; a longer stretch is shown without its atoms
const UNRATED = 0x999999; // the colour of a model that was kept as it came

async function unpack(name) {
  const text = document.getElementById(`packed-${name}`).textContent;
  const packed = await fetch(`data:application/gzip;base64,${text}`);
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip")));
}

async function loadMolstar() {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = await (await unpack("molstar-css")).text();
  const script = document.createElement("script");
  script.textContent = await (await unpack("molstar-js")).text();
  document.head.append(script);
}

function confidenceTheme() {
  const { StructureElement, StructureProperties: of } = molstar.lib.structure;
  const colours = new Map();
  for (const chain of document.querySelectorAll(".chain")) {
    for (const { number, stretch } of residuesOf(chain)) {
      const colour = getComputedStyle(stretch).getPropertyValue("--trust").trim();
      colours.set(`${chain.dataset.chain} ${number}`, parseInt(colour.slice(1), 16));
    }
  }
  function color(place) {
    const atom = place.aUnit // a bond takes the colour of its first atom
      ? StructureElement.Location.create(place.aStructure, place.aUnit, place.aUnit.elements[place.aIndex])
      : place;
    if (!StructureElement.Location.is(atom)) return UNRATED;
    return colours.get(`${of.chain.auth_asym_id(atom)} ${of.residue.auth_seq_id(atom)}`) ?? UNRATED;
  }
  const factory = (_, props) => ({ factory, granularity: "group", color, props });
  return {
    name: "confidence", label: "Confidence", category: "Validation", factory,
    getParams: () => ({}), defaultValues: {}, isApplicable: () => true,
  };
}

async function showModel(plugin, controls) {
  plugin.representation.structure.themes.colorThemeRegistry.add(confidenceTheme());
  const { data, structure: builder } = plugin.builders;
  const text = await data.rawData({ data: await (await unpack("model")).text() });
  const model = await builder.createModel(await builder.parseTrajectory(text, "mmcif"));
  const structure = await builder.createStructure(model, { name: "model", params: {} });
  const cartoon = await builder.representation.addRepresentation(structure, {
    type: "cartoon", color: controls.colour.value,
  });
  controls.colour.onchange = () => plugin.build().to(cartoon).update((old) => {
    old.colorTheme = { name: controls.colour.value, params: {} };
  }).commit();
  return structure.data;
}

async function showDensity(viewer, controls) {
  const { plugin } = viewer;
  const url = URL.createObjectURL(await (await unpack("density")).blob());
  const level = () => ({ kind: "absolute", absoluteValue: +controls.contour.value });
  await viewer.loadVolumeFromUrl({ url, format: "ccp4", isBinary: true }, [
    { type: "absolute", value: level().absoluteValue, color: 0x8fa3b8, alpha: 0.18 },
  ]);
  const { Representation3D } = molstar.lib.plugin.PluginStateObject.Volume;
  const [{ transform: { ref } }] = plugin.state.data.selectQ((query) => query.ofType(Representation3D));
  controls.contour.onchange = () => plugin.build().to(ref).update((old) => {
    old.type.params.isoValue = level();
  }).commit();
  controls.density.onchange = () =>
    plugin.state.data.updateCellState(ref, { isHidden: !controls.density.checked });
}

function showPlace(plugin, structure, element, controls) {
  const { chain } = element.closest("[data-chain]").dataset;
  const reach = element.matches(".missing") ? 1 : 0; // a gap is shown by its ends
  const [first, last] = [+element.dataset.first, +element.dataset.last];
  const loci = molstar.lib.structure.StructureElement.Loci.fromSchema(structure, {
    auth_asym_id: chain, beg_auth_seq_id: first - reach, end_auth_seq_id: last + reach,
  });
  if (reach || last - first < MOST_DETAILED) plugin.managers.structure.focus.setFromLoci(loci);
  else plugin.managers.structure.focus.clear();
  plugin.managers.camera.focusLoci(loci, { durationMs: 0, minRadius: 9 });
  controls.shown.value = `Chain ${chain}, ${first}${last > first ? `–${last}` : ""}`;
  document.getElementById("viewer").scrollIntoView({ block: "nearest" });
}

async function startViewer() {
  const controls = document.getElementById("controls").elements;
  await loadMolstar();
  const viewer = await molstar.Viewer.create("viewer", {
    extensions: [], layoutIsExpanded: false, layoutShowControls: false,
    layoutShowRemoteState: false, layoutShowLog: false, viewportShowAnimation: false,
    viewportShowSelectionMode: false, volumeStreamingDisabled: true,
    allowMajorPerformanceCaveat: true, viewportBackgroundColor: "white",
  });
  const { plugin } = viewer;
  if (!plugin.canvas3d) throw new Error("this browser has no WebGL");
  // Remote desktops have no graphics card, and these two take most of a frame's time there.
  plugin.canvas3d.setProps({
    multiSample: { mode: "off" }, postprocessing: { occlusion: { name: "off", params: {} } },
  });
  const structure = await showModel(plugin, controls);
  if (controls.density) await showDensity(viewer, controls);
  const { Structure, StructureElement } = molstar.lib.structure;
  const principalAxes = StructureElement.Loci.getPrincipalAxes(Structure.toStructureElementLoci(structure));
  controls.whole.onclick = () => {
    plugin.managers.structure.focus.clear();
    plugin.managers.camera.focusSphere(structure.boundary.sphere, {
      principalAxes, extraRadius: 0, durationMs: 0,
    });
    controls.shown.value = "";
  };
  document.querySelector("article").addEventListener("click", ({ target }) => {
    const element = target.closest("[data-first]");
    if (element) showPlace(plugin, structure, element, controls);
  });
  controls.whole.click();
  return viewer;
}

const viewerStatus = document.getElementById("viewer-status");
viewerStatus.textContent = "Starting the viewer…";
window.started = startViewer();
started.catch((error) => {
  viewerStatus.textContent = `The viewer could not start: ${error.message}.`;
  document.getElementById("viewer").replaceChildren(viewerStatus);
});
