// Starting Mol*, and keeping it in step with the page.
async function unpack(name) {
  const packed = await fetch(`data:application/gzip;base64,${byId(`packed-${name}`).textContent}`);
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip")));
}

async function loadMolstar() {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = await (await unpack("molstar-css")).text();
  const script = document.createElement("script");
  script.textContent = await (await unpack("molstar-js")).text();
  document.head.append(script);
}

// With none of its own panels or buttons, which would cover the model.
async function createPlugin() {
  const { Viewport } = molstar.lib.plugin.PluginConfig;
  const { plugin } = await molstar.Viewer.create("viewer", {
    extensions: [], layoutIsExpanded: false, layoutShowControls: false, layoutShowRemoteState: false,
    layoutShowLog: false, volumeStreamingDisabled: true, allowMajorPerformanceCaveat: true,
    viewportBackgroundColor: "white", viewportFocusBehavior: "disabled",
    pickScale: 0.5, // or a click would miss the thin sticks
    config: Object.values(Viewport).map((button) => [button, button === Viewport.ShowXR ? "never" : false]),
  });
  if (!plugin.canvas3d) throw new Error("this browser has no WebGL");
  plugin.canvas3d.setProps({
    // Remote desktops have no graphics card, and these two take most of a frame's time there.
    multiSample: { mode: "off" }, postprocessing: { occlusion: theme("off") },
    interaction: { maxFps: 0 }, // no picking on hover, since a click that comes during it finds nothing
    camera: { manualReset: true, helper: { axes: theme("off") } },
  });
  plugin.managers.lociLabels.clearProviders(); // they would take a protein's name for HTML
  for (const name of Object.keys(COLOURINGS)) {
    plugin.representation.structure.themes.colorThemeRegistry.add(colourTheme(name));
  }
  return plugin;
}

async function loadStructure({ builders: { data, structure: builder } }) {
  const text = await data.rawData({ data: await (await unpack("model")).text() });
  const model = await builder.createModel(await builder.parseTrajectory(text, "mmcif"));
  return builder.createStructure(model, theme("model"));
}

async function startViewer() {
  await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve)); // the packed files
  await loadMolstar();
  const plugin = await createPlugin();
  const density = DATA.density && new Density(new Int8Array(await (await unpack("density")).arrayBuffer()));
  const scene = new Scene(plugin, await loadStructure(plugin), density);
  plugin.behaviors.interaction.click.subscribe(({ current }) => {
    const place = pickedPlace(current.loci);
    if (place) choose(place);
  });
  await scene.draw();
  return scene;
}

const viewerStatus = byId("viewer-status");
viewerStatus.textContent = "Starting the viewer…";
const started = startViewer();
started.catch((error) => {
  viewerStatus.textContent = `The viewer could not start: ${error.message}.`;
  byId("viewer").replaceChildren(viewerStatus);
  controls.picture.disabled = true;
});

// One task at a time, each on the page as it is by then, so nothing is lost while Mol* starts.
let drawn = started.catch(() => null);
function withScene(task) {
  drawn = drawn.then(async (scene) => {
    if (scene) await task(scene).catch(reportError);
    return scene;
  });
}

const redraw = () => withScene((scene) => scene.draw());
onChoice(redraw);
byId("controls").addEventListener("change", redraw);
