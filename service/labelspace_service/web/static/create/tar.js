// A chosen folder as one tar file. It only refers to the files, so nothing is read into memory.

const BLOCK = 512;
const bytes = (text) => new TextEncoder().encode(text);
const padding = (size) => new Uint8Array(-size & (BLOCK - 1));

export function tarOf(files) {
  const parts = [...files].flatMap((file) => {
    const path = longName(file.webkitRelativePath);
    return [header("x", path.length), path, padding(path.length)].concat(
      header("0", file.size),
      file,
      padding(file.size),
    );
  });
  const [folder] = files[0].webkitRelativePath.split("/");
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${folder}.tar`);
}

/** A pax record, which takes any path. It starts with its own length, those digits included. */
function longName(path) {
  const rest = bytes(` path=${path}\n`).length;
  const length = rest + String(rest + String(rest).length).length;
  return bytes(`${length} path=${path}\n`);
}

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const put = (at, text) => block.set(bytes(text), at);
  put(0, "entry");
  put(100, "0000644");
  put(124, size.toString(8).padStart(11, "0"));
  put(148, `        ${type}`); // the checksum counts its own place as spaces
  put(257, "ustar\u000000");
  put(148, `${d3.sum(block).toString(8).padStart(6, "0")}\0`);
  return block;
}
