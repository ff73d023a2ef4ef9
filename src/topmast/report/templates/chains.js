// What the page knows of each chain and residue.
const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

class Chain {
  constructor(fields, { sequence, given, kind }, element) {
    Object.assign(this, fields, { sequence, given, kind, element });
    this.rows = new Map(this.numbers.map((number, row) => [number, row]));
    this.changes = new Map(this.changed.map(({ number, seen }) => [number, seen]));
    // The bar says how far each residue is trusted; the letters and the viewer follow it.
    this.trusts = [...element.querySelectorAll(".bar button")].flatMap(({ dataset }) =>
      Array(dataset.last - dataset.first + 1).fill(dataset.trust));
  }

  builtBetween(first, last) {
    return this.numbers.filter((number) => first <= number && number <= last);
  }

  // The built residues on either side.
  flanks(first, last) {
    return [this.numbers.findLast((n) => n < first), this.numbers.find((n) => n > last)]
      .filter((number) => number !== undefined);
  }
}

const chainElements = new Map(
  [...document.querySelectorAll(".chain")].map((element) => [element.dataset.chain, element]));
const chains = new Map(DATA.proteins.flatMap((protein) => protein.chains.map((fields) =>
  [fields.name, new Chain(fields, protein, chainElements.get(fields.name))])));
