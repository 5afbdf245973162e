// An isolate and the objects that it calls must mean the same object by each name, though only the isolate has the
// jurisdiction or the wrapper that the application passed to `embed`.
import { invalid, show } from '../arguments.ts';

/** A namespace of the Durable Object class `Coordinator`: a binding, a jurisdiction of one, or a wrapper of either. */
export interface CoordinatorNamespace {
  getByName(name: string, options?: object): unknown;
}

export interface Namespace extends CoordinatorNamespace {
  idFromName(name: string): unknown;
}

interface Binding extends Namespace {
  idFromString(id: string): unknown;
  jurisdiction(name: string): Namespace;
}

export interface ObjectState {
  id: { name?: string; jurisdiction?: string };
  exports?: object;
}

export const CATALOG = '#catalog';

/** Set around our part of a name, so that an object can tell what a wrapper has added. Stored objects are named so. */
const marked = (name: string) => `⟦${name}⟧`;
const MARKED = /^(.*)⟦.*⟧(.*)$/s;

/** For an isolate: the namespace to call, and the ID of its catalog if its stubs show one. It sends nothing. */
export function resolveNamespace(given: CoordinatorNamespace): { namespace: CoordinatorNamespace; catalog: unknown } {
  const { id, name = CATALOG } = Object(given.getByName(CATALOG));
  if (name === CATALOG) return { namespace: given, catalog: id };
  if (!name.includes(CATALOG)) {
    throw invalid(`a wrapper of a namespace may add to a name, but this one turns '${CATALOG}' into ${show(name)}`);
  }
  return { namespace: { getByName: (name, options) => given.getByName(marked(name), options) }, catalog: id };
}

/** For an object: the namespace that it was reached through, whatever the application has named it. */
export function ownNamespace({ id, exports = {} }: ObjectState, env: object): Namespace | undefined {
  const binding: Binding | undefined = [...Object.values(env), ...Object.values(exports)].find((binding) => {
    try {
      // Only its own namespace can read an object's ID.
      return binding.constructor.name.endsWith('DurableObjectNamespace') && binding.idFromString(String(id));
    } catch {
      return false;
    }
  });
  const namespace = id.jurisdiction ? binding?.jurisdiction(id.jurisdiction) : binding;
  const [isWrapped, before, after] = MARKED.exec(id.name ?? '') ?? [];
  if (!namespace || !isWrapped) return namespace;
  return {
    getByName: (name, options) => namespace.getByName(before + marked(name) + after, options),
    idFromName: (name) => namespace.idFromName(before + marked(name) + after),
  };
}
