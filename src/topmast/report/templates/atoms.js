// Finding a place's atoms, and their neighbours, in the viewer's structure.
const NEIGHBOURHOOD = 5; // Å

function residuesIn(structure, chain, numbers) {
  const items = numbers.map((number) => ({ auth_asym_id: chain, auth_seq_id: number }));
  return molstar.lib.structure.StructureElement.Loci.fromSchema(structure, { items });
}

// What is not built is shown by the residues on either side of it.
function atomsOf(structure, { chain: name, first, last, picked }) {
  const { Queries, StructureElement: { Loci }, StructureQuery, StructureSelection } = molstar.lib.structure;
  const built = picked ? [first] : chains.get(name).builtBetween(first, last);
  const numbers = built.length ? built : chains.get(name).flanks(first, last);
  const [from, to] = [numbers[0], numbers.at(-1)];
  const loci = Loci.fromSchema(structure, { auth_asym_id: name, beg_auth_seq_id: from, end_auth_seq_id: to });
  const own = Loci.toStructure(loci);
  const points = own.units.flatMap(({ elements, conformation: at }) =>
    Array.from(elements, (atom) => [at.x(atom), at.y(atom), at.z(atom)]));
  const nearby = Queries.modifiers.includeSurroundings(
    () => StructureSelection.Sequence(structure, [own]), { radius: NEIGHBOURHOOD, wholeResidues: true });
  return {
    loci, points,
    sphere: own.boundary.sphere,
    isGap: numbers.length === 2 && to > from + 1,
    isWithin: (reach) => (x, y, z) => own.lookup3d.check(x, y, z, reach),
    ends: residuesIn(structure, name, [from, to]),
    neighbours: StructureSelection.toLociWithSourceUnits(StructureQuery.run(nearby, structure)),
  };
}

// The residue that a click in the viewer fell on, if it fell on one.
function pickedPlace(clicked) {
  const { Bond, StructureElement: { Loci }, StructureProperties: of } = molstar.lib.structure;
  const loci = Bond.isLoci(clicked) ? Bond.toFirstStructureElementLoci(clicked) : clicked;
  const atom = Loci.is(loci) && Loci.getFirstLocation(loci);
  if (!atom) return null;
  const number = of.residue.auth_seq_id(atom);
  return { chain: of.chain.auth_asym_id(atom), first: number, last: number, picked: of.atom.auth_comp_id(atom) };
}
