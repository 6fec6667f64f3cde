# Writes a file's bytes as a string literal, for a source to include.
function(embed_file input output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${input})
  file(READ ${input} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
  file(CONFIGURE OUTPUT ${output} CONTENT "\"${escapes}\"sv\n" @ONLY)
endfunction()
