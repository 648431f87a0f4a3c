// The shapes of textures and surfaces.

/** How a texture or surface is indexed. `a` marks an array of layers, and `ms` several samples a texel. */
export type Geometry = '1d' | '2d' | '3d' | 'a1d' | 'a2d' | 'cube' | 'acube' | '2dms' | 'a2dms';

/** The least length of a list of coordinates, with any layer and sample. Three are padded to four. */
export function coordinateCount({ geom }: { readonly geom: Geometry }): number {
  if (geom === '1d') return 1;
  return geom === '2d' || geom === 'a1d' ? 2 : 4;
}

/** The length of an offset or a gradient, which has no layer or sample. */
export function directionCount({ geom }: { readonly geom: Geometry }): number {
  if (geom.includes('1d')) return 1;
  return geom.includes('2d') ? 2 : 4;
}
