// Jest's jsdom environment has neither. Only Node loads the CommonJS build: bundlers take the `module` condition.
export { TextDecoder, TextEncoder } from 'node:util';
