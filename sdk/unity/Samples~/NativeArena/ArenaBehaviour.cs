using Instep;
using UnityEngine;
using UnityInput = UnityEngine.Input;

namespace NativeArena
{
    /// <summary>
    /// The arena with no rules in C#. Run <c>instep build native --game arena --out Assets/Plugins</c> and <c>instep serve</c>,
    /// add this to an empty object in a new scene, and press Play. Arrows fly, Ctrl fires, Space dashes.
    /// </summary>
    public sealed class ArenaBehaviour : MatchBehaviour<NativeClient<State, Input>, Input>
    {
        [Tooltip("The mode of a match that this player makes.")]
        public Mode Mode = Mode.Rollback;

        readonly Sketch sketch = new Sketch();

        protected override GameInfo Game => NativeArena.Game.Info;

        protected override void Prepare(JoinRequest request) => request.Mode = Mode;

        protected override NativeClient<State, Input> Connect(Ticket ticket, ClientOptions options) =>
            new NativeClient<State, Input>(NativeArena.Game.Library, ticket, options);

        protected override Input ReadInput() => new Input
        {
            Forward = (sbyte)(50 * UnityInput.GetAxisRaw("Vertical")),
            Turn = (sbyte)(-5 * UnityInput.GetAxisRaw("Horizontal")),
            Fire = UnityInput.GetKey(KeyCode.LeftControl),
            Dash = UnityInput.GetKeyDown(KeyCode.Space),
        };

        protected override void Draw(NativeClient<State, Input> client)
        {
            if (!(client.View is State view)) return;
            for (int seat = 0; seat < view.Ships.Length; seat++)
            {
                Ship ship = view.Ships[seat];
                if (ship.Health > 0) sketch.Box(ship.Pos, new Vec2(2, 1), seat == client.Seat ? Color.green : Color.white, ship.Heading);
            }
            foreach (uint id in view.Shots) sketch.Box(view.Shots[id].Pos, new Vec2(Fixed.Half, Fixed.Half), Color.yellow);
            foreach (Box box in view.Obstacles) sketch.Box(box.Min.Lerp(box.Max, Fixed.Half), box.Max - box.Min, Color.gray);
            sketch.Show();
        }

        protected override void OnDisable()
        {
            base.OnDisable();
            sketch.Dispose();
        }

        void Awake()
        {
            Camera.main.orthographic = true;
            Camera.main.orthographicSize = 22;
            Camera.main.transform.position = new Vector3(32, 20, -10);
        }
    }
}
