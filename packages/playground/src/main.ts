import { Playground } from './page/playground.js';

new Playground().start();
