// Packs a folder's files into a zip, uncompressed. The files stay on disk until they are sent.
const UTF8_NAMES = 0x800;
const VERSION = 20;
const JANUARY_1980 = 0x21;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
  return byte;
});

async function checksum(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  let crc = -1;
  for (let place = 0; place < bytes.length; place++) crc = CRC_TABLE[(crc ^ bytes[place]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

const long = (value) => [value & 0xffff, value >>> 16];
const pack = (...shorts) => Uint8Array.from(shorts.flat().flatMap((value) => [value & 255, value >>> 8]));

export async function zipFiles(files, report) {
  const entries = [];
  const directory = [];
  let offset = 0;
  for (const [place, file] of files.entries()) {
    const name = new TextEncoder().encode(file.webkitRelativePath);
    const sizes = [...long(await checksum(file)), ...long(file.size), ...long(file.size)];
    const facts = [VERSION, UTF8_NAMES, 0, 0, JANUARY_1980, ...sizes, name.length, 0];
    const header = pack(long(0x04034b50), facts);
    entries.push(header, name, file);
    directory.push(pack(long(0x02014b50), VERSION, facts, 0, 0, 0, long(0), long(offset)), name);
    offset += header.length + name.length + file.size;
    report(place + 1, files.length);
  }
  const listing = new Blob(directory);
  const end = pack(long(0x06054b50), 0, 0, files.length, files.length, long(listing.size), long(offset), 0);
  return new Blob([...entries, listing, end]);
}
