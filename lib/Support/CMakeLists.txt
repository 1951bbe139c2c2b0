# These sources are copied into every emitted CUDA project: standard C++, POSIX and nlohmann only.
kerf_add_library(KerfSupport NO_MLIR
  SOURCES
    Disk.cpp
    File.cpp
    Flags.cpp
    Folder.cpp
    Json.cpp
    Mappings.cpp
    Mappings.h
    Option.cpp
    OptionField.cpp
    PythonJson.cpp
    Table.cpp
    Utf16.cpp
    Formatting.cpp
  LINK nlohmann_json::nlohmann_json)
