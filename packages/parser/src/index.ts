export { PARSER_LIMITS } from './limits.js';
export { type ParseResult, parse } from './parse.js';
