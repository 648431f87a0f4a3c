// The compiler and the interpreter run here, so that the page stays responsive however long they take.

import { compile } from '@ptx2spirv/compiler';
import type { Reply, Request } from '../jobs.js';
import { run } from './run.js';
import { translate } from './translate.js';

function perform({ job, request }: Request): unknown {
  switch (job) {
    case 'translate':
      return translate(request);
    case 'assemble':
      return compile(request.source, { target: request.target }).words;
    case 'run':
      return run(request);
  }
}

addEventListener('message', ({ data }: MessageEvent<Request>) => {
  try {
    postMessage({ result: perform(data) } satisfies Reply);
  } catch (error) {
    postMessage({ error: `Internal error: ${String(error)}` } satisfies Reply);
  }
});
