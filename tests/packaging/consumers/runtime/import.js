import process from 'node:process';
import { lease, mint } from './mint.js';

console.log(JSON.stringify({ minted: mint(), leased: await lease(JSON.parse(process.argv[2])) }));
