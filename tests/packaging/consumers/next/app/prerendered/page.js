import { uuidv7 } from 'mintid';

export default function Page() {
  return <output>{JSON.stringify(uuidv7())}</output>;
}
