package leetcode;

import java.util.AbstractMap;

/** LeetCode gives every solution this. It is in a package, so a solution's own Pair comes first. */
public final class Pair<K, V> extends AbstractMap.SimpleImmutableEntry<K, V> {
    private static final long serialVersionUID = 1;

    public Pair(K key, V value) {
        super(key, value);
    }
}
