// Cutting pieces from the page's map, as the MRC files that the viewer reads.
// Its bytes run fastest along x. Points are [x, y, z] in Å.
const MRC_HEADER = 1024; // bytes
const COARSE_VOXEL = 0.9; // Å
const MOST_OVERVIEW_VOXELS = 110 ** 3; // or a machine with no graphics card could hardly turn it

const AXES = [0, 1, 2];

// The first voxel and the size, at every `stride`, of the box that reaches `margin` Å beyond the points.
function boxAround(points, margin, stride) {
  const { shape, origin, voxel } = DATA.density;
  const corner = (extreme, beyond) => AXES.map((axis) => {
    const value = points.reduce((found, point) => extreme(found, point[axis]), points[0][axis]) + beyond;
    return Math.max(0, Math.min(Math.round((value - origin[axis]) / voxel[axis]), shape[axis] - 1));
  });
  const [low, high] = [corner(Math.min, -margin), corner(Math.max, margin)];
  return [low, AXES.map((axis) => (high[axis] - low[axis]) / stride + 1)];
}

function mrcFile(low, size, stride, valueAt) {
  const file = new ArrayBuffer(MRC_HEADER + size[0] * size[1] * size[2]);
  const [words, floats] = [Int32Array, Float32Array].map((Type) => new Type(file, 0, MRC_HEADER / 4));
  const { origin, voxel } = DATA.density;
  words.set(size, 0); // and then mode 0, which is bytes
  words.set(size, 7);
  floats.set([...AXES.map((axis) => size[axis] * stride * voxel[axis]), 90, 90, 90], 10);
  words.set([1, 2, 3], 16);
  floats.set(AXES.map((axis) => origin[axis] + low[axis] * voxel[axis]), 49);
  const bytes = new Uint8Array(file);
  bytes.set([...new TextEncoder().encode("MAP "), 0x44, 0x44], 208);
  let at = MRC_HEADER;
  for (let z = 0; z < size[2]; z++) {
    for (let y = 0; y < size[1]; y++) {
      for (let x = 0; x < size[0]; x++) {
        bytes[at++] = valueAt(low[0] + x * stride, low[1] + y * stride, low[2] + z * stride);
      }
    }
  }
  return bytes;
}

class Density {
  constructor(levels) {
    const [columns, rows] = DATA.density.shape;
    this.levelAt = (x, y, z) => levels[x + columns * (y + rows * z)];
    this.stride = Math.ceil(Math.cbrt(levels.length / MOST_OVERVIEW_VOXELS));
  }

  overview() {
    const size = DATA.density.shape.map((length) => Math.ceil(length / this.stride));
    return mrcFile([0, 0, 0], size, this.stride, this.levelAt);
  }

  // Between voxels, by linear interpolation along each axis in turn.
  interpolated(x, y, z) {
    const along = (at, valueAt) => {
      const [whole, part] = [Math.floor(at), at % 1];
      return part ? (1 - part) * valueAt(whole) + part * valueAt(whole + 1) : valueAt(whole);
    };
    return Math.round(along(x, (i) => along(y, (j) => along(z, (k) => this.levelAt(i, j, k)))));
  }

  // All of the box round the points, on a grid that is fine enough to show a side chain's shape.
  closeUp(points, margin) {
    const stride = Math.min(...DATA.density.voxel) > COARSE_VOXEL ? 0.5 : 1;
    return mrcFile(...boxAround(points, margin, stride), stride, (x, y, z) => this.interpolated(x, y, z));
  }

  // The box round the points, emptied wherever `keeps` says no.
  around(points, margin, keeps = () => true) {
    const { origin, voxel } = DATA.density;
    return mrcFile(...boxAround(points, margin, 1), 1, (...index) => {
      const level = this.levelAt(...index);
      return level && keeps(...AXES.map((axis) => origin[axis] + index[axis] * voxel[axis])) ? level : 0;
    });
  }
}
