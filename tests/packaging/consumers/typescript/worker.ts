export { Coordinator, default } from 'mintid/worker';
