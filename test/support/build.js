// Worker threads and the command line run from dist/, so tests start from a fresh build.
export default async function build() {
  await import('../../scripts/build.js');
}
