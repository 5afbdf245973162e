import { defineEventHandler, getQuery } from 'h3';
import { answer } from '../answer.js';

export default defineEventHandler((event) => answer(getQuery(event)));
