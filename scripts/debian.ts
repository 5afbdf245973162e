// Debian's packages without root: downloaded with apt, and unpacked into the cache.
import {
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { exclusively } from './exclusive.mjs';
import { CACHE, install, outputOf } from './toolchain.mjs';

const APT = join(CACHE, 'apt');
const OWN_FOLDERS = [`Dir::State::Lists=${APT}/lists`, `Dir::Cache=${APT}`, 'Debug::NoLocking=1'];

export const hasApt = (): boolean => outputOf('apt-get', '--version') !== '';

function apt(...args: string[]): void {
  install('apt-get', [...OWN_FOLDERS.flatMap((option) => ['-o', option]), '-qq', ...args]);
}

/** A package's absolute links would lead out of the folder. */
function relink(root: string): void {
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    const link = join(entry.parentPath, entry.name);
    const target = entry.isSymbolicLink() ? readlinkSync(link) : '';
    if (!target.startsWith('/') || !existsSync(root + target)) continue;
    rmSync(link);
    symlinkSync(root + target, link);
  }
}

/** Builds the indexes that GTK reads, as installing would have. A tool is here only if the machine lacks its index. */
function buildIndexes(root: string): void {
  const folders = {
    'usr/bin/update-mime-database': 'usr/share/mime',
    'usr/lib/*/glib-2.0/glib-compile-schemas': 'usr/share/glib-2.0/schemas',
  };
  for (const [tool, folder] of Object.entries(folders)) {
    for (const path of globSync(`${root}/${tool}`)) install(path, [`${root}/${folder}`], environment(root));
  }
}

/** Without the alias, `monospace` is whichever font comes first, and IDs on a page differ in width. */
function configureFonts(root: string): void {
  const folders = [root, ''].map((top) => `<dir>${top}/usr/share/fonts</dir>`).join('');
  const alias = '<alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>';
  const file = `${root}/fonts.conf`;
  // Renamed into place, since a running browser may be reading it.
  writeFileSync(`${file}.new`, `<fontconfig>${folders}${alias}<cachedir>${root}/font-cache</cachedir></fontconfig>`);
  renameSync(`${file}.new`, file);
}

/** Unpacks these packages, and what they need that the machine lacks, unless that is done. Returns the folder. */
export function unpack(packages: string[], finish?: (root: string) => void): string {
  return exclusively(`${APT}.lock`, () => {
    const root = unpackOnce(packages, finish);
    // Each time, so that a folder that is already in the cache gets the current settings.
    configureFonts(root);
    return root;
  });
}

function unpackOnce(packages: string[], finish?: (root: string) => void): string {
  const root = join(CACHE, 'debian', packages.join('+'));
  const done = join(root, '.done');
  if (existsSync(done)) return root;
  for (const folder of [root, APT]) rmSync(folder, { recursive: true, force: true });
  for (const folder of [root, `${APT}/lists/partial`, `${APT}/archives/partial`])
    mkdirSync(folder, { recursive: true });
  apt('update');
  apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages);
  install('sh', ['-ec', 'for file in "$0"/archives/*.deb; do dpkg-deb -x "$file" "$1"; done', APT, root]);
  rmSync(APT, { recursive: true });
  relink(root);
  buildIndexes(root);
  finish?.(root);
  writeFileSync(done, '');
  return root;
}

/** What a program under `root` needs to find the libraries and data that were unpacked with it. */
export function environment(root: string): Record<string, string> {
  return {
    LD_LIBRARY_PATH: globSync(`${root}/{usr/,}lib/*-linux-gnu/{,pulseaudio}`).join(':'),
    XDG_DATA_DIRS: `${root}/usr/share:/usr/share`,
    __EGL_VENDOR_LIBRARY_DIRS: `${root}/usr/share/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d`,
    LIBGL_DRIVERS_PATH: globSync([`${root}/usr/lib/*/dri`, '/usr/lib/*/dri']).join(':'),
    FONTCONFIG_FILE: `${root}/fonts.conf`,
  };
}
