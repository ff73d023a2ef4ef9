// Saving the view as a large PNG.
const PICTURE_SIDE = 3000; // pixels on the longer side: 25 cm at 300 dpi

async function takePicture(scene) {
  const { canvas3d } = scene.plugin;
  const { width, height } = canvas3d.camera.viewport;
  const scale = PICTURE_SIDE / Math.max(width, height);
  const size = [width, height].map((side) => Math.round(side * scale));
  await scene.draw(scale);
  canvas3d.commit(true);
  const { multiSample, postprocessing, camera } = canvas3d.props;
  scene.pass ??= canvas3d.getImagePass({ multiSample, postprocessing, cameraHelper: camera.helper });
  const canvas = new OffscreenCanvas(...size);
  canvas.getContext("2d").putImageData(await scene.pass.getImageData(null, ...size), 0, 0);
  await scene.draw();
  return canvas.convertToBlob();
}

controls.picture.addEventListener("click", () => withScene(async (scene) => {
  const href = URL.createObjectURL(await takePicture(scene));
  Object.assign(document.createElement("a"), { href, download: "model.png" }).click();
}));
