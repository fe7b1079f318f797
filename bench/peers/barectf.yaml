%YAML 1.2
# Configures the barectf peer, with one event type for each number of fields. The id takes one byte
# and nothing is padded, which gives barectf less to write than its defaults do.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    native-byte-order: little-endian
    $field-type-aliases:
      byte: {class: unsigned-integer, size: 8, alignment: 8}
      word: {class: unsigned-integer, size: 64, alignment: 8}
    clock-types:
      cycles:
        $c-type: uint64_t
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: cycles
        $features:
          event-record:
            type-id-field-type: byte
            timestamp-field-type: word
        event-record-types:
          fields1:
            payload-field-type:
              class: structure
              members: [a: word]
          fields2:
            payload-field-type:
              class: structure
              members: [a: word, b: word]
          fields3:
            payload-field-type:
              class: structure
              members: [a: word, b: word, c: word]
          fields4:
            payload-field-type:
              class: structure
              members: [a: word, b: word, c: word, d: word]
          fields5:
            payload-field-type:
              class: structure
              members: [a: word, b: word, c: word, d: word, e: word]
