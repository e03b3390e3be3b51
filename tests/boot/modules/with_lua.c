/* Runs its argument with the system's unmodified Lua, and all its standard libraries. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

int main(int argc, char **argv)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    int failed = luaL_dostring(lua, argv[argc - 1]);
    if (failed)
        puts(lua_tostring(lua, -1));
    lua_close(lua);
    return failed;
}
