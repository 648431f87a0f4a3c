import fc from 'fast-check';

// One fixed seed makes every run alike. `PROPERTY_SEED=7 pnpm test` explores other cases.
fc.configureGlobal({ seed: Number(process.env.PROPERTY_SEED ?? 2026) });
