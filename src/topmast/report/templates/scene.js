// What the viewer draws: the whole model as a cartoon in a surface, or a place's atoms in a mesh.
const COMPACT = 9; // Å of radius, up to which a place is shown with all the density round it
const MESH_MARGIN = 4; // Å beyond a place's atoms
const GAP_MARGIN = 8; // Å, since the missing residues are looked for there
const MOST_SMOOTH = 8000; // residues; more are each too small to see, and slow to draw
const CLOSEST = 6.5; // Å, half the height and depth of the closest view

const theme = (name, params = {}) => ({ name, params });
const uniform = (value) => theme("uniform", { value });

class Scene {
  constructor(plugin, structure, density) {
    Object.assign(this, { plugin, structure, density, transforms: molstar.lib.plugin.StateTransforms });
    this.overview = density?.overview();
  }

  // Brings the viewer up to date with the choice and the controls. The mesh's width is in pixels.
  async draw(lineWidth = 1) {
    const place = chosen;
    const moved = place !== this.place;
    if (moved) this.moveTo(place);
    const dense = Boolean(controls.density?.checked);
    const update = this.plugin.build();
    if (place) this.addAtoms(update);
    else this.addCartoon(update);
    if (dense) this.addDensity(update, lineWidth);
    const { animationLoop } = this.plugin;
    animationLoop.stop({ noDraw: true }); // a half-made scene is not worth a frame
    await update.commit().finally(() => animationLoop.start());
    this.showOnly(place ? ["own", "neighbours", "ends", dense && "mesh"] : ["cartoon", dense && "surface"]);
    if (moved) this.aim();
  }

  moveTo(place) {
    this.place = place;
    this.atoms = place && atomsOf(this.structure.data, place);
    // In a distant view, sticks and labels grow and the mesh pales.
    this.scale = place && Math.max(this.atoms.sphere.radius / COMPACT, 1);
    this.piece = place && this.density && this.densityRound(this.atoms);
  }

  densityRound({ points, sphere, isGap, isWithin }) {
    if (isGap) return this.density.around(points, GAP_MARGIN);
    if (sphere.radius <= COMPACT) return this.density.closeUp(points, MESH_MARGIN);
    // A long stretch would be lost among its neighbours' density.
    return this.density.around(points, MESH_MARGIN, isWithin(MESH_MARGIN));
  }

  addCartoon(update) {
    const quality = this.structure.data.polymerResidueCount > MOST_SMOOTH ? "lowest" : "auto";
    update.to(this.structure).applyOrUpdate("cartoon", this.transforms.Representation.StructureRepresentation3D, {
      type: theme("cartoon", { quality }), colorTheme: theme(controls.colour.value), sizeTheme: uniform(1),
    });
  }

  addAtoms(update) {
    const { Model, Representation } = this.transforms;
    const add = (ref, loci, type, colorTheme) => update.to(this.structure)
      .applyOrUpdate(`${ref}-atoms`, Model.StructureSelectionFromBundle, {
        bundle: molstar.lib.structure.StructureElement.Bundle.fromLoci(loci),
      })
      .applyOrUpdate(ref, Representation.StructureRepresentation3D, { type, colorTheme, sizeTheme: uniform(1) });
    const sticks = (sizeFactor) =>
      theme("ball-and-stick", { sizeFactor, sizeAspectRatio: 0.9, multipleBonds: "off", aromaticBonds: false });
    const { atoms: { loci, neighbours, ends }, scale } = this;
    const carbonColor = uniform(asNumber(pageColour("chosen")));
    add("own", loci, sticks(0.22 * Math.sqrt(scale)), theme("element-symbol", { carbonColor }));
    add("neighbours", neighbours, sticks(0.06), theme(controls.colour.value));
    add("ends", ends, theme("label", {
      level: "residue", residueScale: scale, attachment: "bottom-left",
      offsetX: 2, offsetY: 3, offsetZ: 2 * scale, borderWidth: 0,
      background: true, backgroundColor: 0xffffff, backgroundOpacity: 1,
    }), uniform(0x000000));
  }

  addDensity(update, lineWidth) {
    const { Data, Volume, Representation } = this.transforms;
    const [ref, data, colour, style] = this.place
      ? ["mesh", this.piece, 0x4a5a70, { visuals: ["wireframe"], sizeFactor: lineWidth, alpha: 0.49 / Math.sqrt(this.scale) }]
      : ["surface", this.overview, 0x8fa3b8, { visuals: ["solid"], alpha: 0.18, tryUseGpu: false }];
    const isoValue = { kind: "absolute", absoluteValue: +controls.contour.value };
    update.toRoot()
      .applyOrUpdate(`${ref}-file`, Data.RawData, { data })
      .applyOrUpdate(`${ref}-parsed`, Data.ParseCcp4)
      .applyOrUpdate(`${ref}-map`, Volume.VolumeFromCcp4)
      .applyOrUpdate(ref, Representation.VolumeRepresentation3D, { // under alpha 0.5, clicks go through
        type: theme("isosurface", { isoValue, wrap: "off", ...style }),
        colorTheme: uniform(colour), sizeTheme: uniform(1),
      });
  }

  showOnly(refs) {
    const state = this.plugin.state.data;
    for (const ref of ["cartoon", "surface", "own", "neighbours", "ends", "mesh"]) {
      if (state.cells.has(ref)) state.updateCellState(ref, { isHidden: !refs.includes(ref) });
    }
  }

  // Along the thinnest axis, unless the user has just clicked and has a direction of their own.
  aim() {
    const { Structure, StructureElement: { Loci } } = molstar.lib.structure;
    const whole = this.structure.data;
    const loci = this.atoms?.loci ?? Structure.toStructureElementLoci(whole);
    this.plugin.managers.camera.focusSphere(this.atoms?.sphere ?? whole.boundary.sphere, {
      principalAxes: this.place?.picked ? undefined : Loci.getPrincipalAxes(loci),
      extraRadius: this.place ? 2 : 0, minRadius: CLOSEST, durationMs: 0,
    });
  }
}
