package org.securekeeper.admin.owner;

import com.google.gson.JsonElement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A JSON object in owner.json. Every field must be read, so that none is ever dropped unseen. */
final class StoredObject {
  /** A field that no reader asked for. The message is its place, such as {@code state.trust.x}. */
  static final class UnknownField extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnknownField(String place) {
      super(place);
    }
  }

  private final Map<String, JsonElement> unread;
  private final String place;

  private StoredObject(JsonElement json, String place) {
    this.unread = new LinkedHashMap<>(json.getAsJsonObject().asMap());
    this.place = place;
  }

  /** Throws a runtime exception if a field is missing, of another type, or left unread. */
  static <T> T read(JsonElement json, String place, Function<StoredObject, T> reader) {
    StoredObject in = new StoredObject(json, place);
    T value = reader.apply(in);
    if (!in.unread.isEmpty()) {
      throw new UnknownField(place + "." + in.names().get(0));
    }
    return value;
  }

  /** An object to write. A field whose value is null is left out. */
  static final class Fields extends LinkedHashMap<String, @Nullable Object> {
    private static final long serialVersionUID = 1L;

    Fields and(String name, @Nullable Object value) {
      put(name, value);
      return this;
    }
  }

  static Fields field(String name, Object value) {
    return new Fields().and(name, value);
  }

  /** For a field that an earlier format lacks, or that is left out while it is null. */
  <T> Optional<T> optional(String name, Function<String, T> reader) {
    return unread.containsKey(name) ? Optional.of(reader.apply(name)) : Optional.empty();
  }

  <T> Optional<T> optionalObject(String name, Function<StoredObject, T> reader) {
    return optional(name, it -> object(it, reader));
  }

  List<String> names() {
    return List.copyOf(unread.keySet());
  }

  String text(String name) {
    return take(name).getAsJsonPrimitive().getAsString();
  }

  long number(String name) {
    return Long.parseLong(text(name));
  }

  int integer(String name) {
    return Integer.parseInt(text(name));
  }

  boolean flag(String name) {
    return switch (text(name)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException(name);
    };
  }

  List<String> texts(String name) {
    return take(name).getAsJsonArray().asList().stream().map(JsonElement::getAsString).toList();
  }

  <T> T object(String name, Function<StoredObject, T> reader) {
    return read(take(name), place + "." + name, reader);
  }

  <T> List<T> list(String name, Function<StoredObject, T> reader) {
    return take(name).getAsJsonArray().asList().stream()
        .map(item -> read(item, place + "." + name, reader))
        .toList();
  }

  /** An object whose field names are data. {@code value} reads one of its fields. */
  <T> Map<String, T> map(String name, BiFunction<StoredObject, String, T> value) {
    return object(
        name,
        in ->
            in.names().stream().collect(Collectors.toMap(key -> key, key -> value.apply(in, key))));
  }

  private JsonElement take(String name) {
    return Objects.requireNonNull(unread.remove(name), name);
  }
}
