// A Windows program that lends its address space to vpu_sim/_intel/windows_library.py, under Wine.
// It uses no header and no C library, so the host's own compiler and linker can build it.

typedef unsigned long long Word;
#define WINDOWS __attribute__((ms_abi))
typedef WINDOWS Word Start(void);
typedef WINDOWS Word Function(Word first, ...);

// From kernel32.dll, through bridge.def.
WINDOWS Word CloseHandle(Word handle);
WINDOWS Word CreateThread(Word security, Word stack_bytes, Start* start, Word argument, Word flags, Word id);
WINDOWS Word GetCurrentProcess(void);
WINDOWS Word GetProcAddress(Word library, const char* name);
WINDOWS Word GetStdHandle(int stream);
WINDOWS Word LoadLibraryExW(Word path, Word reserved, Word flags);
WINDOWS Word LocalAlloc(Word flags, Word size_bytes);
WINDOWS Word SetStdHandle(int stream, Word handle);
WINDOWS Word TerminateProcess(Word process, Word status);
WINDOWS int ReadFile(Word file, Word address, unsigned size_bytes, unsigned* done_bytes, Word overlapped);
WINDOWS int WriteFile(Word file, Word address, unsigned size_bytes, unsigned* done_bytes, Word overlapped);

enum { standard_input = -10, standard_output = -11, standard_error = -12 };
enum { call_request, put_request, get_request };
enum { most_arguments = 64, most_bytes_at_once = 1 << 20, stack_bytes = 256 << 20, reserve_stack = 0x10000 };

static Word requests, answers;
static struct { Word kind, address, size_bytes; } request;
static Word arguments[most_arguments];

/// Ends the process when the other side is gone, without exit handlers: the libraries' threads still run.
static void transfer(Word file, Word address, Word size_bytes) {
    while (size_bytes > 0) {
        const unsigned part_bytes = size_bytes < most_bytes_at_once ? size_bytes : most_bytes_at_once;
        unsigned done_bytes = 0;
        const int moved = file == requests ? ReadFile(file, address, part_bytes, &done_bytes, 0)
                                           : WriteFile(file, address, part_bytes, &done_bytes, 0);
        if (!moved || done_bytes == 0) TerminateProcess(GetCurrentProcess(), 0);
        address += done_bytes;
        size_bytes -= done_bytes;
    }
}

static void answer(Word word) { transfer(answers, (Word)&word, sizeof word); }

#define FOUR(first) arguments[first], arguments[(first) + 1], arguments[(first) + 2], arguments[(first) + 3]
#define SIXTEEN(first) FOUR(first), FOUR((first) + 4), FOUR((first) + 8), FOUR((first) + 12)

/// A function ignores the arguments beyond its own.
static WINDOWS Word call(void) {
    Function* function = (Function*)request.address;
    answer(function(SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)));
    return 0;
}

static WINDOWS Word load(Word path, Word flags) { return LoadLibraryExW(path, 0, flags); }
static WINDOWS Word find(Word library, const char* name) { return GetProcAddress(library, name); }
static WINDOWS Word allocate(Word flags, Word size_bytes) { return LocalAlloc(flags, size_bytes); }

WINDOWS void serve(void) {
    requests = GetStdHandle(standard_input);
    answers = GetStdHandle(standard_output);
    SetStdHandle(standard_input, 0);
    SetStdHandle(standard_output, GetStdHandle(standard_error));  // what the libraries print is no answer
    answer((Word)load);
    answer((Word)find);
    answer((Word)allocate);
    for (;;) {
        transfer(requests, (Word)&request, sizeof request);
        if (request.kind == put_request) transfer(requests, request.address, request.size_bytes);
        if (request.kind == get_request) transfer(answers, request.address, request.size_bytes);
        if (request.kind == call_request) {
            transfer(requests, (Word)arguments, request.size_bytes);
            // In a thread, so that this one notices at once if the caller dies during a long call.
            const Word thread = CreateThread(0, stack_bytes, call, 0, reserve_stack, 0);
            if (thread == 0) TerminateProcess(GetCurrentProcess(), 1);
            CloseHandle(thread);
        }
    }
}
